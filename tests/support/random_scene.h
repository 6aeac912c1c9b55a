#pragma once

#include <string>

#include "simulate/properties.h"
#include "support/random_model.h"

namespace kubestow::test {

struct SceneLimits {
  int replicas = 0;
  int nodes = 0;
  bool beyond_the_twin = false;  // with node groups, and claims that wait for their pod
};

// A few nodes and workloads, as YAML, that mix rules, strategies, budgets, quotas and priorities.
// The first workload is called "w0".
// Returns up to 14 nodes that are 50 to 95% full, with up to 24 workloads of several priorities.
std::string random_full_cluster(Dice& dice);

std::string random_scene(Dice& dice, const SceneLimits& limits);

struct WhatIf {
  simulate::Scenario scenario;
  std::vector<simulate::Question> questions;
};
// Every replica group that could be moved or preempted is simulated.
// Now and then puts some nodes in the group `work`. random_what_if() then upgrades that group.
Snapshot with_group_to_upgrade(Dice& dice, Snapshot snapshot);
WhatIf random_what_if(Dice& dice, const simulate::Baseline& baseline);

}  // namespace kubestow::test
