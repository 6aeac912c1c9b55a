#pragma once

#include "simulate/properties.h"

namespace kubestow::simulate {

// Adds the last step to the verdict's trace, and records in the verdict what keeps the property from holding.
// `state` must be loaded, and the property must have failed for good in it.
void describe_trace_end(StateLoader& loader, const State& state, const Participant& participant,
                        Verdict& verdict);

// Measures what the pods that the disruption has left pending would need. `state` is the final state of a run
// and must be loaded, and `before_disruption` is the run's last state in epoch 0. Empty if no participant has
// more pending pods than it had then.
std::optional<Shortfall> shortfall_at(StateLoader& loader, const State& state,
                                      const State& before_disruption);

// The name by which a trace calls the node, which may be kNoNode or a node that was added in `state`.
std::string node_name(const StateLayout& layout, const State& state, NodeId node);

}  // namespace kubestow::simulate
