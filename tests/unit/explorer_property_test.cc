#include <absl/algorithm/container.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "simulate/inquiry.h"
#include "simulate/relaxation.h"
#include "support/random_scene.h"
#include "support/scene.h"
#include "support/twin.h"

namespace kubestow::test {
namespace {

struct Case {
  explicit Case(const SceneLimits& limits)
      : dice(any_seed()),
        text(random_scene(dice, limits)),
        snapshot(load(text)),
        world(snapshot),
        what_if(random_what_if(dice, world)) {
    RC_LOG() << text << "event " << static_cast<int>(what_if.situation.event) << ", nodes";
    what_if.situation.nodes.for_each([&](NodeId node) { RC_LOG() << " " << world.node(node).name; });
  }

  // Every end, by the exact search alone. Discards the case if that takes too long.
  std::vector<Sighting> all_ends(bool merges) {
    Stage stage(world, what_if.situation);
    std::vector<Sighting> sightings;
    for (const Question& question : what_if.questions) sightings.push_back({question});
    ExactSight sight(stage);
    try {
      const Symmetry symmetry(stage, {.measures_skew = true, .preempts = true, .merges = merges});
      RC_PRE(search(stage, symmetry, sight, {.lists_ends = true}, {100'000}, sightings).exhausted);
    } catch (const UncastVictims&) {
      RC_DISCARD("a DaemonSet's pod is preempted");
    }
    return sightings;
  }

  Dice dice;
  std::string text;
  Snapshot snapshot;
  World world;
  WhatIf what_if;
};

Holds holds_of(const Sighting& all) {
  return !all.bad ? Holds::always : all.good ? Holds::sometimes : Holds::never;
}

TEST(Explorer, MergingNodesAndReplicasLosesNoEnd) {
  EXPECT_TRUE(rc::check([] {
    Case small({3, 5, true});
    const std::vector<Sighting> unreduced = small.all_ends(false);
    const std::vector<Sighting> reduced = small.all_ends(true);
    for (std::size_t index = 0; index < reduced.size(); ++index) {
      RC_ASSERT(name_of(holds_of(reduced[index])) == name_of(holds_of(unreduced[index])));
      RC_ASSERT(reduced[index].ends == unreduced[index].ends);
      RC_ASSERT(reduced[index].bad_run.value_or(kubestow::Run{}).size() ==
                unreduced[index].bad_run.value_or(kubestow::Run{}).size());
    }
  }));
}

TEST(Explorer, ArgumentsAndRelaxedSearchesAgreeWithTheExactSearch) {
  EXPECT_TRUE(rc::check([] {
    Case small({4, 7, true});
    const std::vector<Sighting> truth = small.all_ends(true);
    Stage stage(small.world, small.what_if.situation);
    for (const Sighting& all : truth) {
      RC_LOG() << "\n" << all.question.team->workload << " " << name_of(all.question.property);
      Outline outline(stage);
      const std::optional<std::int32_t> threat = outline.threat();
      std::vector<std::optional<Proof>> proofs = {argue(stage, outline, threat, all.question)};
      if (!threat) {
        Relaxation relaxation(stage, outline, {20'000});
        proofs.push_back(relaxation.prove({all.question}));
        if (const auto ends = relaxation.ends(all.question)) RC_ASSERT(absl::c_includes(*ends, all.ends));
      }
      for (const std::optional<Proof>& proof : proofs) {
        if (!proof) continue;
        RC_LOG() << ": " << proof->basis;
        const bool refuted = proof->holds == Holds::always ? all.bad : all.good;
        RC_ASSERT_FALSE(refuted);
      }
    }
  }));
}

// The state, rebuilt from nothing.
TwinCluster twin_of(const Cast& cast, const State& state) {
  const Snapshot& snapshot = cast.world.snapshot();
  const Event event = cast.situation.event;
  TwinCluster twin{&snapshot};
  for (std::size_t index = 0; index < snapshot.nodes.size(); ++index) {
    const bool hit = event == Event::upgrade
                         ? state.act == index + 1
                         : state.act > 0 && cast.situation.nodes.contains(static_cast<NodeId>(index));
    twin.nodes.push_back(hit ? disrupted(*snapshot.nodes[index], event) : snapshot.nodes[index]);
  }
  for (const auto& pod : snapshot.pods) {
    const Team* team = cast.world.team_of(*pod);
    if (const auto node = cast.world.find_node(pod->node_name); node && cast.part_of(*team) == nullptr)
      twin.bound.emplace_back(pod, twin.nodes[index_of(*node)].get());
  }
  for (std::size_t slot = 0; slot < state.slots.size(); ++slot) {
    if (!state.slots[slot].bound()) continue;
    auto pod = std::make_shared<Pod>(*cast.pods[slot]);
    pod->terminating = !state.slots[slot].active();
    twin.bound.emplace_back(pod, twin.nodes[index_of(state.slots[slot].node)].get());
  }
  return twin;
}

void check_landing(const Cast& cast, State state, const Move& move) {
  for (const std::uint32_t victim : move.victims) {
    RC_ASSERT(cast.pods[victim]->priority() < cast.pods[move.slot]->priority());
    state.slots[victim] = {};
  }
  const TwinCluster twin = twin_of(cast, state);
  const Node& node = *twin.nodes[index_of(move.node)];
  RC_ASSERT(twin_reasons(twin, *cast.pods[move.slot], node).empty());
  if (!move.victims.empty()) return;
  const auto total = [](const TwinScores& scores) {
    return absl::c_accumulate(scores.values, 0,
                              [](int sum, std::optional<int> score) { return sum + score.value_or(0); });
  };
  const auto scores = twin_scores(twin, *cast.pods[move.slot]);
  for (const auto& [name, rival] : scores) RC_ASSERT(total(rival) <= total(scores.at(node.name)));
}

void check_replay(Stage& stage, const Run& run, const Question& question) {
  const Cast& cast = stage.cast();
  State state = stage.script().opening();
  for (const Move& move : run) {
    const auto is_offered = [&](const Move& offered) {
      return offered.slot == move.slot &&
             offered.verb == (move.verb == Verb::preempt ? Verb::bind : move.verb);
    };
    RC_ASSERT(move.verb == Verb::advance || absl::c_any_of(stage.script().moves(state), is_offered));
    if (move.verb == Verb::bind || move.verb == Verb::preempt) check_landing(cast, state, move);
    RC_ASSERT(stage.script().apply(state, move));
  }
  const TwinCluster twin = twin_of(cast, state);
  for (const Move& left : stage.script().moves(state)) {
    RC_ASSERT(left.verb == Verb::bind);
    RC_ASSERT(twin_scores(twin, *cast.pods[left.slot]).empty());
  }
  stage.show(state);
  RC_ASSERT(judge(stage, state, question) == Fate::bad);
}

TEST(Explorer, VerdictsAreThoseOfTheExactSearchAndTracesReplayOnTheTwin) {
  EXPECT_TRUE(rc::check([] {
    Case small({4, 6});
    const std::vector<Sighting> truth = small.all_ends(true);
    // A budget of one leaves the first sample, whose run is then the trace.
    const Effort effort{.budget = small.dice.pick<std::int64_t>({1, 2000, kDefaultBudget}), .seed = 1};
    const Inquiry inquiry = inquire(small.world, small.what_if.situation, small.what_if.questions, effort);
    for (std::size_t index = 0; index < truth.size(); ++index) {
      const Answer& answer = inquiry.answers[index];
      RC_LOG() << "\n"
               << answer.question.team->workload << " " << name_of(answer.question.property) << ": "
               << answer.basis;
      const bool moot = !truth[index].good && !truth[index].bad;
      if (!moot && (answer.holds != Holds::unknown || effort.budget == kDefaultBudget))
        RC_ASSERT(name_of(answer.holds) == name_of(holds_of(truth[index])));
      if (!moot && answer.holds > Holds::unknown && effort.budget == kDefaultBudget)
        RC_ASSERT(answer.bad_run != nullptr);
      if (answer.is_shortest) RC_ASSERT(answer.bad_run->size() == truth[index].bad_run.value().size());
      if (answer.bad_run) check_replay(*inquiry.stage, *answer.bad_run, answer.question);
    }
  }));
}

}  // namespace
}  // namespace kubestow::test
