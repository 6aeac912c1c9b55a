#pragma once

#include "simulate/state_loader.h"

namespace kubestow::simulate {

// Completes a `drain_node` step as Karpenter does before it disrupts a node. It takes that node away, with
// those that it is draining already, and places their pods and the pending ones on the other nodes and on new
// ones. The new nodes become the step's `offerings`. The node's pods that find no place become its `victims`:
// Karpenter leaves such a node alone for now.
//
// `state` must be loaded. Returns the planner's cost, in search steps.
std::int64_t plan_drift_replacements(StateLoader& loader, const State& state, Action& step);

// Karpenter leaves the zone of a new node to the cloud, as far as its pods allow. For a planned `drain_node`
// or `add_nodes` step, returns a copy for each other choice of zones with which the planner places as many
// pods. The result is empty if there are too many choices to try. `state` must be loaded, and `steps` is
// raised by the cost.
std::optional<std::vector<Action>> in_other_zones(StateLoader& loader, const State& state, const Action& step,
                                                  std::int64_t& steps);

}  // namespace kubestow::simulate
