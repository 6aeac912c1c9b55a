#pragma once

#include <optional>
#include <string>

#include "simulate/properties.h"
#include "simulate/static_bounds.h"

namespace kubestow::simulate {

// A conclusion about every run of a scenario.
struct Proof {
  Holds holds{};      // `always` or `never`; or `unknown` for an attempt that failed
  std::string basis;  // the reason, or the premise that failed, in words for the user

  explicit operator bool() const { return holds != Holds::unknown; }
};

// Settles a question without following any run. The result is `unknown` if no proof applies, which says
// nothing about the answer.
//
// Most proofs of `always` have one form. A run ends only when no controller has anything left to do. A
// controller stops short of its goal only if a pod of its own stays pending, the API server refuses a pod, or
// it waits for something that never comes. StaticBounds::always_schedules() rules out the first, and the
// others are checked directly.
// - A rollout completes if its pods always find room, its strategy replaces them all, and none of them is on
//   an unreachable node.
// - A workload recovers if its controller replaces each lost or evicted pod, and the replacements always find
//   room.
// - A drain completes if no disruption budget covers the workload. It also completes if the budget covers no
//   other participant, allows an eviction when every replica is ready, and each replacement finds room, which
//   restores that allowance.
// - A rollout keeps its spread if each constraint is hard and counts only the new pods, since the scheduler
//   then enforces the skew at each placement. Too few replicas to exceed maxSkew also suffice, and so does
//   anti-affinity by zone where no constraint is declared.
// - A workload whose pods are all placed survives an outage exactly if a ready one is on a node that is not
//   lost.
// - A workload that is not simulated passes, unless its pods could be preempted.
//
// `never` is proved where the obstacle is there from the start: the strategy keeps old pods, no controller
// replaces a pod, a Job runs out of retries, the budget refuses even the first eviction, or the pods cannot
// all fit (certain_shortage.h).
//
// A proof that needs a pod to stay in place applies only if that pod is not exposed to preemption. The state
// of `bounds` must be loaded.
Proof prove_statically(StaticBounds& bounds, const Question& question);

// Whether the participant's update strategy leaves some of its old pods in place: it is paused, is OnDelete,
// or has a partition.
bool is_held_by_strategy(const StateLayout& layout, const Participant& participant);

}  // namespace kubestow::simulate
