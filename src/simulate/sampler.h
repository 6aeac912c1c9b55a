#pragma once

#include "simulate/search.h"

namespace kubestow::simulate {

struct Sample {
  Run run;
  State end;
};

// One run that Kubernetes could take, to its end, which is left shown. Seed 0 gives an orderly one, in which
// each kind of move is made for all pods at once. Throws UncastVictims.
Sample sample(StateLoader& loader, std::uint64_t seed, StepLimit& step_limit);

}  // namespace kubestow::simulate
