#pragma once

#include <vector>

#include "simulate/properties.h"

namespace kubestow::simulate {

// Writes the trace of each verdict from a run in which its team fares badly, and returns the run's end,
// shown. A trace tells only of its own team's pods.
State build_traces(StateLoader& loader, const Run& run,
                   const std::vector<std::pair<const ReplicaGroup*, Verdict*>>& verdicts, bool locates_pods);

}  // namespace kubestow::simulate
