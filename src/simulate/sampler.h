#pragma once

#include "simulate/search.h"

namespace kubestow::simulate {

// One complete run, and the state in which it ends.
struct Sample {
  Run run;
  State end;
};

// How a sample chooses among the actions that are possible.
enum class RunStyle : std::uint8_t {
  orderly,  // Each kind of action is applied to all pods at once.
  varied,   // Each kind has a speed of its own, which reaches ends that even odds rarely do.
  // Controllers and the scheduler are quicker than kubelets, the queue goes by priority, and all else is left
  // to chance. Only these runs are unbiased, and count towards odds.
  typical,
  aimed,  // As orderly, but pods are scheduled in the order of SamplePlan::turns.
};

// When a participant's pods are scheduled in an aimed run. Where there is too little room, a workload is the
// most likely to get all its pods placed if it goes first, and the least likely if it goes last.
enum class Turn : std::uint8_t { first, middle, last };

struct SamplePlan {
  RunStyle style = RunStyle::orderly;
  std::uint64_t seed = 0;   // decides every choice
  std::vector<Turn> turns;  // by participant
  // Whether each tie in a Deployment's rollout goes to the zone that has the most new pods already.
  bool crowds_zones = false;
};

// Simulates one run that Kubernetes could take, and leaves its end state loaded. A sample is a witness that
// its outcome can happen, and says nothing about other runs.
//
// The work is charged to `step_limit`, but the run is finished even if that is spent. Throws
// UnsimulatedVictims.
Sample sample(StateLoader& loader, const SamplePlan& plan, StepLimit& step_limit);

}  // namespace kubestow::simulate
