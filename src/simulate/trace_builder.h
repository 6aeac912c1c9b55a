#pragma once

#include <vector>

#include "simulate/properties.h"

namespace kubestow::simulate {

// Replays a counterexample, and writes the trace of each verdict from it. Each verdict's group must be
// simulated, and its property must fail in this run. A trace tells only of its own group's pods. With
// `locates_pods`, TraceStep::changes is filled in. Returns the run's final state, and leaves it loaded.
State build_traces(StateLoader& loader, const Run& run,
                   const std::vector<std::pair<const ReplicaGroup*, Verdict*>>& verdicts, bool locates_pods);

}  // namespace kubestow::simulate
