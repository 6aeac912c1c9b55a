#pragma once

#include <rapidcheck.h>

#include "simulate/search.h"
#include "simulate/upgrades/procedure.h"
#include "support/random_scene.h"
#include "support/scene.h"

namespace kubestow::test {

// Gives some Deployments the strategy of a blue-green Rollout.
inline Snapshot with_blue_green(Dice& dice, Snapshot snapshot) {
  for (Workload& each : snapshot.workloads) {
    if (each.kind == "Deployment" && dice.percent(20))
      each.sets.at(0).update = {.max_surge = {100, true}, .max_unavailable = {0}, .keeps_old_pods = true};
  }
  return snapshot;
}

// One random cluster and scenario of a property test, small enough for the exact search.
struct ExplorerCase {
  explicit ExplorerCase(const SceneLimits& limits)
      : dice(any_seed()),
        text(random_scene(dice, limits)),
        snapshot(limits.beyond_the_twin ? with_blue_green(dice, with_group_to_upgrade(dice, load(text)))
                                        : load(text)),
        baseline(snapshot, {.describes_every_group = true}),
        what_if(random_what_if(dice, baseline)) {
    RC_LOG() << text << "disruption " << static_cast<int>(what_if.scenario.disruption) << ", nodes";
    what_if.scenario.nodes.for_each([&](NodeId node) { RC_LOG() << " " << baseline.node(node).name; });
    if (const auto& procedure = what_if.scenario.procedure)
      RC_LOG() << ", " << procedure->provider << " " << procedure->max_surge << " "
               << procedure->max_unavailable;
  }

  // Every end, by the exact search alone. Discards the case if that takes too long.
  std::vector<simulate::Outcomes> all_ends(bool merges) {
    simulate::StateLoader loader(baseline, what_if.scenario);
    std::vector<simulate::Outcomes> all_outcomes;
    for (const simulate::Question& question : what_if.questions) all_outcomes.push_back({question});
    simulate::ExactOracle oracle(loader);
    try {
      const simulate::Symmetry symmetry(loader, {.measures_skew = true, .preempts = true, .merges = merges});
      RC_PRE(simulate::search(loader, symmetry, oracle, {.lists_ends = true}, {100'000}, all_outcomes)
                 .is_complete);
    } catch (const simulate::UnsimulatedVictims&) {
      RC_DISCARD("a DaemonSet's pod is preempted");
    }
    return all_outcomes;
  }

  Dice dice;
  std::string text;
  Snapshot snapshot;
  simulate::Baseline baseline;
  WhatIf what_if;
};

inline simulate::Holds holds_of(const simulate::Outcomes& all) {
  return !all.bad ? simulate::Holds::always : all.good ? simulate::Holds::sometimes : simulate::Holds::never;
}

}  // namespace kubestow::test
