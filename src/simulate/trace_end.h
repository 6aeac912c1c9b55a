#pragma once

#include "simulate/properties.h"

namespace kubestow::simulate {

// Adds the last step to the verdict's trace, and says what is in the way. The state is shown, and is one
// in which the part has failed for good.
void describe_trace_end(StateLoader& loader, const State& state, const Participant& participant,
                        Verdict& verdict);

// For the shown end of a run. Empty if the event has left no further pod pending.
std::optional<Shortfall> shortfall_at(StateLoader& loader, const State& state,
                                      const State& before_disruption);

std::string node_name(const StateLayout& layout, const State& state, NodeId node);

}  // namespace kubestow::simulate
