#pragma once

#include "simulate/search.h"

namespace kubestow::simulate {

// One complete run, and the state in which it ends.
struct Sample {
  Run run;
  State end;
};

// Simulates one run that Kubernetes could take, and leaves its end state loaded. A sample is a witness that
// its outcome can happen, and says nothing about other runs.
//
// The seed decides every choice. Seed 0 gives an orderly run, in which each kind of action is applied to all
// pods at once. The work is charged to `step_limit`, but the run is finished even if that is spent. Throws
// UnsimulatedVictims.
Sample sample(StateLoader& loader, std::uint64_t seed, StepLimit& step_limit);

}  // namespace kubestow::simulate
