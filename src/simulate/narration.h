#pragma once

#include <vector>

#include "simulate/goals.h"

namespace kubestow::simulate {

// Writes the trace of each verdict from a run in which its team fares badly, and returns the run's end,
// shown. A trace tells only of its own team's pods.
State narrate(Stage& stage, const Run& run, const std::vector<std::pair<const Team*, Verdict*>>& verdicts,
              bool locates_pods);

}  // namespace kubestow::simulate
