#pragma once

#include <vector>

#include "simulate/state_loader.h"

namespace kubestow::simulate {

// Partial-order reduction: finds the actions that no other action can see, so that a search need follow only
// the order in which such an action comes first.
//
// The claim is that a run which has such an action later ends in the same state, after as many actions, as
// one that has it at once. It holds for the end of a pod that a drain has evicted. That action stays possible
// until it is taken, makes no other action impossible, and is needed for the run to end. It changes no choice
// of a node under these premises:
// - No simulated pod tolerates the cordon, so the room that the pod frees is of use to none.
// - No pod affinity or anti-affinity counts the pod. Topology spread never counts a terminating pod.
// - The pod holds nothing that keeps another pod off other nodes, and no quota limits any simulated pod.
// - In an upgrade, its end brings no pod into the queue, which the provider would wait for.
//
// With k such pods terminating, the search visits k states in place of 2^k.
class CommutingSteps {
 public:
  // Needs a loaded state.
  explicit CommutingSteps(StateLoader& loader);

  [[nodiscard]] bool commutes(const State& state, const Action& action) const {
    return action.kind == ActionKind::finish_termination && state.epoch > 0 &&
           ends_unseen_[layout_.class_of_slot[action.slot]];
  }

 private:
  const StateLayout& layout_;
  std::vector<bool> ends_unseen_;  // by slot class
};

}  // namespace kubestow::simulate
