#include <absl/algorithm/container.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "simulate/relaxed_search.h"
#include "simulate/run_cursor.h"
#include "simulate/static_analysis.h"
#include "simulate/verifier.h"
#include "support/explorer_case.h"
#include "support/random_scene.h"
#include "support/scene.h"
#include "support/twin.h"

namespace kubestow::test {
namespace {

TEST(Explorer, MergingNodesAndReplicasLosesNoEnd) {
  EXPECT_TRUE(rc::check([] {
    ExplorerCase small({3, 5, true});
    const std::vector<simulate::Outcomes> unreduced = small.all_ends(false);
    const std::vector<simulate::Outcomes> reduced = small.all_ends(true);
    for (std::size_t index = 0; index < reduced.size(); ++index) {
      RC_ASSERT(name_of(holds_of(reduced[index])) == name_of(holds_of(unreduced[index])));
      RC_ASSERT(reduced[index].ends == unreduced[index].ends);
      RC_ASSERT(reduced[index].counterexample.value_or(simulate::Run{}).size() ==
                unreduced[index].counterexample.value_or(simulate::Run{}).size());
    }
  }));
}

TEST(Explorer, StaticProofsAndRelaxedSearchesAgreeWithTheExactSearch) {
  // For static proofs and for relaxed searches: the questions whose true verdict is `always` or `never`, and
  // those of them that it proved. Upgrades get no relaxed search, and so do not count for it.
  std::array<int, 2> provable = {};
  std::array<int, 2> proved = {};
  EXPECT_TRUE(rc::check([&] {
    ExplorerCase small({4, 7, true});
    const std::vector<simulate::Outcomes> truth = small.all_ends(true);
    simulate::StateLoader loader(small.baseline, small.what_if.scenario);
    for (const simulate::Outcomes& all : truth) {
      RC_LOG() << "\n" << all.question.group->workload << " " << name_of(all.question.property);
      simulate::StaticAnalysis analysis(loader);
      std::vector<simulate::Proof> proofs = {simulate::prove_statically(analysis.bounds(), all.question)};
      if (!analysis.exposure().any() && !small.what_if.scenario.procedure) {
        simulate::RelaxedSearch relaxed_search(loader, analysis.bounds(), {20'000});
        proofs.push_back(
            relaxed_search.prove({all.question}).value_or(simulate::Proof{simulate::Holds::unknown}));
        if (const auto ends = relaxed_search.ends(all.question)) RC_ASSERT(absl::c_includes(*ends, all.ends));
      }
      if (all.good != all.bad) {
        ++provable[0];
        provable[1] += small.what_if.scenario.procedure ? 0 : 1;
        for (std::size_t method = 0; method < proofs.size(); ++method)
          proved.at(method) += proofs[method] ? 1 : 0;
      }
      for (const simulate::Proof& proof : proofs) {
        if (!proof) continue;
        RC_LOG() << ": " << proof.basis;
        const bool refuted = proof.holds == simulate::Holds::always ? all.bad : all.good;
        RC_ASSERT_FALSE(refuted);
      }
    }
  }));
  // A method that proved nothing would never be wrong.
  EXPECT_GT(proved[0], provable[0] * 40 / 100);
  EXPECT_GT(proved[1], provable[1] * 50 / 100);
}

TEST(Explorer, EverySampleEndsAsSomeRunOfTheExactSearchDoes) {
  EXPECT_TRUE(rc::check([] {
    ExplorerCase small({3, 4, true});
    RC_PRE(!small.what_if.scenario.autoscale);
    const std::vector<simulate::Outcomes> truth = small.all_ends(true);
    simulate::StateLoader loader(small.baseline, small.what_if.scenario);
    for (const simulate::RunStyle style :
         {simulate::RunStyle::varied, simulate::RunStyle::typical, simulate::RunStyle::aimed}) {
      simulate::SamplePlan plan{style, static_cast<std::uint64_t>(small.dice.between(0, 1000))};
      while (plan.turns.size() < small.what_if.scenario.participants.size())
        plan.turns.push_back(small.dice.pick({simulate::Turn::first, simulate::Turn::last}));
      simulate::StepLimit steps;
      const simulate::Sample taken = simulate::sample(loader, plan, steps);
      for (const simulate::Outcomes& all : truth) {
        const simulate::Outcome outcome = simulate::evaluate(loader, taken.end, all.question);
        RC_ASSERT(outcome == simulate::Outcome::not_applicable ||
                  (outcome == simulate::Outcome::good ? all.good : all.bad));
      }
    }
  }));
}

TEST(Explorer, ACursorListsAndLoadsWhatALookAtEverySlotDoes) {
  EXPECT_TRUE(rc::check([] {
    ExplorerCase small({4, 7, true});
    simulate::StateLoader loader(small.baseline, small.what_if.scenario);
    simulate::StepLimit steps;
    simulate::Run run;
    try {
      run = simulate::sample(loader, {simulate::RunStyle::varied, 1}, steps).run;
    } catch (const simulate::UnsimulatedVictims&) {
      RC_DISCARD("a DaemonSet's pod is preempted");
    }
    const auto is_same = [](const simulate::Action& a, const simulate::Action& b) {
      return a.kind == b.kind && a.slot == b.slot;
    };
    simulate::RunCursor cursor(loader);
    for (const simulate::Action& action : run) {
      RC_ASSERT(cursor.apply(action));
      if (small.dice.percent(50)) continue;
      RC_ASSERT(absl::c_equal(cursor.actions(), loader.transitions().actions(cursor.state()), is_same));
      cursor.load();
      const std::uint64_t changes = loader.cluster().revision();
      loader.load(cursor.state());
      RC_ASSERT(loader.cluster().revision() == changes);
    }
  }));
}

simulate::Scenario without_bystanders(const simulate::Baseline& baseline, simulate::Scenario scenario) {
  const simulate::ReplicaGroup* rolling = scenario.rolls(0) ? scenario.participants[0].group : nullptr;
  for (simulate::ParticipantSpec& spec : scenario.participants) spec.may_be_preempted = false;
  std::erase_if(scenario.participants, [&](const simulate::ParticipantSpec& spec) {
    return spec.group != rolling && spec.is_steady() &&
           absl::c_all_of(spec.group->pods, [&](const PodPtr& pod) {
             return pod->status.ready && !scenario.nodes.contains(baseline.find_node(pod->node_name).value());
           });
  });
  return scenario;
}

// Each run starts from a scenario in which every workload takes part, while the proofs get only those that
// the disruption touches, as in a forecast. The clusters are too large for the exact search.
TEST(Explorer, NoRunOfAFullClusterContradictsAProofOrPreemptsAnUnexposedPod) {
  int victims = 0;
  int proved_beside_victims = 0;
  EXPECT_TRUE(rc::check([&] {
    Dice dice(any_seed());
    const std::string text = random_full_cluster(dice);
    const simulate::Baseline baseline(with_group_to_upgrade(dice, load(text)),
                                      {.describes_every_group = true});
    const WhatIf what_if = random_what_if(dice, baseline);
    RC_LOG() << text << "disruption " << static_cast<int>(what_if.scenario.disruption);
    what_if.scenario.nodes.for_each([&](NodeId node) { RC_LOG() << " " << baseline.node(node).name; });
    if (const auto& procedure = what_if.scenario.procedure)
      RC_LOG() << ", " << procedure->provider << " " << procedure->max_surge << " "
               << procedure->max_unavailable;
    simulate::StateLoader touched(baseline, without_bystanders(baseline, what_if.scenario));
    simulate::StaticAnalysis analysis(touched);
    std::vector<simulate::Proof> proofs;
    for (const simulate::Question& question : what_if.questions) {
      proofs.push_back(simulate::prove_statically(analysis.bounds(), question));
      proved_beside_victims += proofs.back() && analysis.exposure().any() ? 1 : 0;
    }
    simulate::StateLoader loader(baseline, what_if.scenario);
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      simulate::SamplePlan plan{
          dice.pick({simulate::RunStyle::varied, simulate::RunStyle::typical, simulate::RunStyle::aimed}),
          seed};
      while (plan.turns.size() < what_if.scenario.participants.size())
        plan.turns.push_back(dice.pick({simulate::Turn::first, simulate::Turn::last}));
      simulate::StepLimit steps;
      const simulate::Sample taken = simulate::sample(loader, plan, steps);
      for (const simulate::Action& action : taken.run) {
        if (action.kind != simulate::ActionKind::preempt) continue;
        for (const std::uint32_t victim : action.victims) {
          ++victims;
          const simulate::StateLayout& layout = loader.layout();
          RC_LOG() << "\n" << layout.pods[action.slot]->name << " preempts " << layout.pods[victim]->name;
          RC_ASSERT(index_of(action.node) >= baseline.node_count() ||
                    analysis.exposure().exposes(layout.participant(victim).spec.group, *layout.pods[victim],
                                                action.node));
        }
      }
      for (std::size_t index = 0; index < proofs.size(); ++index) {
        const simulate::Proof& proof = proofs[index];
        const simulate::Question& question = what_if.questions[index];
        if (!proof ||
            simulate::evaluate(loader, taken.end, question) !=
                (proof.holds == simulate::Holds::always ? simulate::Outcome::bad : simulate::Outcome::good))
          continue;
        RC_FAIL(question.group->workload + " " + std::string(name_of(question.property)) + ": " +
                proof.basis);
      }
    }
  }));
  EXPECT_GT(victims, 0);
  EXPECT_GT(proved_beside_victims, 0);
}

// The state, rebuilt from nothing.
TwinCluster twin_of(const simulate::StateLayout& layout, const simulate::State& state) {
  const Snapshot& snapshot = layout.baseline.snapshot();
  const simulate::Disruption disruption = layout.scenario.disruption;
  TwinCluster twin{&snapshot};
  for (std::size_t index = 0; index < snapshot.nodes.size(); ++index) {
    const bool hit = disruption == simulate::Disruption::drain_in_turn
                         ? state.epoch == index + 1
                         : state.epoch > 0 && layout.scenario.nodes.contains(static_cast<NodeId>(index));
    twin.nodes.push_back(hit ? simulate::disrupted(*snapshot.nodes[index], disruption)
                             : snapshot.nodes[index]);
  }
  for (const auto& pod : snapshot.pods) {
    const simulate::ReplicaGroup* group = layout.baseline.replica_group_of(*pod);
    if (const auto node = layout.baseline.find_node(pod->node_name);
        node && layout.participant_of(*group) == nullptr)
      twin.bound.emplace_back(pod, twin.nodes[index_of(*node)].get());
  }
  for (std::size_t slot = 0; slot < state.slots.size(); ++slot) {
    if (!state.slots[slot].bound()) continue;
    auto pod = std::make_shared<Pod>(*layout.pods[slot]);
    pod->terminating = !state.slots[slot].active();
    twin.bound.emplace_back(pod, twin.nodes[index_of(state.slots[slot].node)].get());
  }
  return twin;
}

void check_placements(const simulate::StateLayout& layout, simulate::State state,
                      const simulate::Action& action) {
  for (const std::uint32_t victim : action.victims) {
    RC_ASSERT(layout.pods[victim]->priority() < layout.pods[action.slot]->priority());
    state.slots[victim] = {};
  }
  const TwinCluster twin = twin_of(layout, state);
  const Node& node = *twin.nodes[index_of(action.node)];
  RC_ASSERT(twin_reasons(twin, *layout.pods[action.slot], node).empty());
  if (!action.victims.empty()) return;
  const auto total = [](const TwinScores& scores) {
    return absl::c_accumulate(scores.values, 0,
                              [](int sum, std::optional<int> score) { return sum + score.value_or(0); });
  };
  const auto scores = twin_scores(twin, *layout.pods[action.slot]);
  for (const auto& [name, rival] : scores) RC_ASSERT(total(rival) <= total(scores.at(node.name)));
}

void check_replay(simulate::StateLoader& loader, const simulate::Run& run,
                  const simulate::Question& question) {
  const simulate::StateLayout& layout = loader.layout();
  simulate::State state = loader.transitions().initial_state();
  for (const simulate::Action& action : run) {
    const auto is_offered = [&](const simulate::Action& offered) {
      return offered.slot == action.slot &&
             offered.kind ==
                 (action.kind == simulate::ActionKind::preempt ? simulate::ActionKind::bind : action.kind);
    };
    RC_ASSERT(action.kind == simulate::ActionKind::next_epoch ||
              absl::c_any_of(loader.transitions().actions(state), is_offered));
    if (action.kind == simulate::ActionKind::bind || action.kind == simulate::ActionKind::preempt)
      check_placements(layout, state, action);
    RC_ASSERT(loader.transitions().apply(state, action));
  }
  const TwinCluster twin = twin_of(layout, state);
  for (const simulate::Action& left : loader.transitions().actions(state)) {
    RC_ASSERT(left.kind == simulate::ActionKind::bind);
    RC_ASSERT(twin_scores(twin, *layout.pods[left.slot]).empty());
  }
  loader.load(state);
  RC_ASSERT(simulate::evaluate(loader, state, question) == simulate::Outcome::bad);
}

TEST(Explorer, VerdictsAreThoseOfTheExactSearchAndTracesReplayOnTheTwin) {
  EXPECT_TRUE(rc::check([] {
    ExplorerCase small({4, 6});
    const std::vector<simulate::Outcomes> truth = small.all_ends(true);
    // A budget of one leaves the first sample, whose run is then the trace.
    const simulate::Effort effort{
        .budget = small.dice.pick<std::int64_t>({1, 2000, simulate::kDefaultBudget}), .seed = 1};
    const simulate::Verification verification =
        simulate::verify(small.baseline, small.what_if.scenario, small.what_if.questions, effort);
    for (std::size_t index = 0; index < truth.size(); ++index) {
      const simulate::Answer& answer = verification.answers[index];
      RC_LOG() << "\n"
               << answer.question.group->workload << " " << name_of(answer.question.property) << ": "
               << answer.basis;
      const bool not_applicable = !truth[index].good && !truth[index].bad;
      if (!not_applicable &&
          (answer.holds != simulate::Holds::unknown || effort.budget == simulate::kDefaultBudget))
        RC_ASSERT(name_of(answer.holds) == name_of(holds_of(truth[index])));
      if (!not_applicable && answer.holds > simulate::Holds::unknown &&
          effort.budget == simulate::kDefaultBudget)
        RC_ASSERT(answer.counterexample != nullptr);
      if (answer.is_shortest)
        RC_ASSERT(answer.counterexample->size() == truth[index].counterexample.value().size());
      if (answer.counterexample) check_replay(*verification.loader, *answer.counterexample, answer.question);
    }
  }));
}

}  // namespace
}  // namespace kubestow::test
