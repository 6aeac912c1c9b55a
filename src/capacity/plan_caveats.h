#pragma once

#include "capacity/plan.h"

namespace kubestow::capacity {

// Adds the warnings on what a finished plan rests on: guessed limits and prices, assumptions about the groups
// that it grows, and the places where Karpenter or the cloud would not follow it.
void add_caveats(const ClusterFork& fork, Plan& plan);

}  // namespace kubestow::capacity
