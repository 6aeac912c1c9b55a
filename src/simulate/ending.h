#pragma once

#include "simulate/goals.h"

namespace kubestow::simulate {

// Adds the last step to the verdict's trace, and says what is in the way. The state is shown, and is one
// in which the part has failed for good.
void describe_ending(Stage& stage, const State& state, const Part& part, Verdict& verdict);

// For the shown end of a run. Empty if the event has left no further pod pending.
std::optional<Shortfall> shortfall_at(Stage& stage, const State& state, const State& before_event);

std::string node_name(const Cast& cast, const State& state, NodeId node);

}  // namespace kubestow::simulate
