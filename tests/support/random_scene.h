#pragma once

#include <string>

#include "simulate/goals.h"
#include "support/random_model.h"

namespace kubestow::test {

// A few nodes and workloads, as YAML, that mix rules, strategies, budgets, quotas and priorities.
// The first workload is called "w0".
std::string random_scene(Dice& dice, int most_replicas, int most_nodes);

struct WhatIf {
  Situation situation;
  std::vector<Question> questions;
};
// Every team plays that could be moved or preempted.
WhatIf random_what_if(Dice& dice, const World& world);

}  // namespace kubestow::test
