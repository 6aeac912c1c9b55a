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
  std::vector<simulate::Sighting> all_ends(bool merges) {
    simulate::Stage stage(world, what_if.situation);
    std::vector<simulate::Sighting> sightings;
    for (const simulate::Question& question : what_if.questions) sightings.push_back({question});
    simulate::ExactSight sight(stage);
    try {
      const simulate::Symmetry symmetry(stage, {.measures_skew = true, .preempts = true, .merges = merges});
      RC_PRE(simulate::search(stage, symmetry, sight, {.lists_ends = true}, {100'000}, sightings).exhausted);
    } catch (const simulate::UncastVictims&) {
      RC_DISCARD("a DaemonSet's pod is preempted");
    }
    return sightings;
  }

  Dice dice;
  std::string text;
  Snapshot snapshot;
  simulate::World world;
  WhatIf what_if;
};

simulate::Holds holds_of(const simulate::Sighting& all) {
  return !all.bad ? simulate::Holds::always : all.good ? simulate::Holds::sometimes : simulate::Holds::never;
}

TEST(Explorer, MergingNodesAndReplicasLosesNoEnd) {
  EXPECT_TRUE(rc::check([] {
    Case small({3, 5, true});
    const std::vector<simulate::Sighting> unreduced = small.all_ends(false);
    const std::vector<simulate::Sighting> reduced = small.all_ends(true);
    for (std::size_t index = 0; index < reduced.size(); ++index) {
      RC_ASSERT(name_of(holds_of(reduced[index])) == name_of(holds_of(unreduced[index])));
      RC_ASSERT(reduced[index].ends == unreduced[index].ends);
      RC_ASSERT(reduced[index].bad_run.value_or(simulate::Run{}).size() ==
                unreduced[index].bad_run.value_or(simulate::Run{}).size());
    }
  }));
}

TEST(Explorer, ArgumentsAndRelaxedSearchesAgreeWithTheExactSearch) {
  EXPECT_TRUE(rc::check([] {
    Case small({4, 7, true});
    const std::vector<simulate::Sighting> truth = small.all_ends(true);
    simulate::Stage stage(small.world, small.what_if.situation);
    for (const simulate::Sighting& all : truth) {
      RC_LOG() << "\n" << all.question.team->workload << " " << name_of(all.question.property);
      simulate::Outline outline(stage);
      const std::optional<std::int32_t> threat = outline.threat();
      std::vector<std::optional<simulate::Proof>> proofs = {
          simulate::argue(stage, outline, threat, all.question)};
      if (!threat) {
        simulate::Relaxation relaxation(stage, outline, {20'000});
        proofs.push_back(relaxation.prove({all.question}));
        if (const auto ends = relaxation.ends(all.question)) RC_ASSERT(absl::c_includes(*ends, all.ends));
      }
      for (const std::optional<simulate::Proof>& proof : proofs) {
        if (!proof) continue;
        RC_LOG() << ": " << proof->basis;
        const bool refuted = proof->holds == simulate::Holds::always ? all.bad : all.good;
        RC_ASSERT_FALSE(refuted);
      }
    }
  }));
}

// The state, rebuilt from nothing.
TwinCluster twin_of(const simulate::Cast& cast, const simulate::State& state) {
  const Snapshot& snapshot = cast.world.snapshot();
  const simulate::Event event = cast.situation.event;
  TwinCluster twin{&snapshot};
  for (std::size_t index = 0; index < snapshot.nodes.size(); ++index) {
    const bool hit = event == simulate::Event::upgrade
                         ? state.act == index + 1
                         : state.act > 0 && cast.situation.nodes.contains(static_cast<NodeId>(index));
    twin.nodes.push_back(hit ? simulate::disrupted(*snapshot.nodes[index], event) : snapshot.nodes[index]);
  }
  for (const auto& pod : snapshot.pods) {
    const simulate::Team* team = cast.world.team_of(*pod);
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

void check_landing(const simulate::Cast& cast, simulate::State state, const simulate::Move& move) {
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

void check_replay(simulate::Stage& stage, const simulate::Run& run, const simulate::Question& question) {
  const simulate::Cast& cast = stage.cast();
  simulate::State state = stage.script().opening();
  for (const simulate::Move& move : run) {
    const auto is_offered = [&](const simulate::Move& offered) {
      return offered.slot == move.slot &&
             offered.verb == (move.verb == simulate::Verb::preempt ? simulate::Verb::bind : move.verb);
    };
    RC_ASSERT(move.verb == simulate::Verb::advance ||
              absl::c_any_of(stage.script().moves(state), is_offered));
    if (move.verb == simulate::Verb::bind || move.verb == simulate::Verb::preempt)
      check_landing(cast, state, move);
    RC_ASSERT(stage.script().apply(state, move));
  }
  const TwinCluster twin = twin_of(cast, state);
  for (const simulate::Move& left : stage.script().moves(state)) {
    RC_ASSERT(left.verb == simulate::Verb::bind);
    RC_ASSERT(twin_scores(twin, *cast.pods[left.slot]).empty());
  }
  stage.show(state);
  RC_ASSERT(simulate::judge(stage, state, question) == simulate::Fate::bad);
}

TEST(Explorer, VerdictsAreThoseOfTheExactSearchAndTracesReplayOnTheTwin) {
  EXPECT_TRUE(rc::check([] {
    Case small({4, 6});
    const std::vector<simulate::Sighting> truth = small.all_ends(true);
    // A budget of one leaves the first sample, whose run is then the trace.
    const simulate::Effort effort{
        .budget = small.dice.pick<std::int64_t>({1, 2000, simulate::kDefaultBudget}), .seed = 1};
    const simulate::Inquiry inquiry =
        simulate::inquire(small.world, small.what_if.situation, small.what_if.questions, effort);
    for (std::size_t index = 0; index < truth.size(); ++index) {
      const simulate::Answer& answer = inquiry.answers[index];
      RC_LOG() << "\n"
               << answer.question.team->workload << " " << name_of(answer.question.property) << ": "
               << answer.basis;
      const bool moot = !truth[index].good && !truth[index].bad;
      if (!moot && (answer.holds != simulate::Holds::unknown || effort.budget == simulate::kDefaultBudget))
        RC_ASSERT(name_of(answer.holds) == name_of(holds_of(truth[index])));
      if (!moot && answer.holds > simulate::Holds::unknown && effort.budget == simulate::kDefaultBudget)
        RC_ASSERT(answer.bad_run != nullptr);
      if (answer.is_shortest) RC_ASSERT(answer.bad_run->size() == truth[index].bad_run.value().size());
      if (answer.bad_run) check_replay(*inquiry.stage, *answer.bad_run, answer.question);
    }
  }));
}

}  // namespace
}  // namespace kubestow::test
