#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "capacity/outcome.h"
#include "capacity/stuck.h"

namespace kubestow::capacity {

// Returns the blocker of an unbound pod that kube-scheduler reports as unschedulable although the model finds
// it a node, and null for any other pod. The cluster must be as the input has it.
PodBlockerPtr contradicted_by_scheduler(schedule::Scheduler& scheduler, PodId pod);

// Returns the blocker for the Event in the pod's status, which must have one.
PodBlockerPtr blocker_of_event(const Pod& pod);

// The pending pods that a plan may not place, whatever the scheduler's rules allow: those that are not
// modelled, those about which the cluster contradicts the plan, and those that their StatefulSet would not
// create. A pod is held by putting a copy with a blocker in its place. Some holds depend on the plan, so the
// planner tries a plan, asks for its faults, and plans again.
class HeldPods {
 public:
  // Holds the pods of the queue that are not modelled, or that kube-scheduler has refused.
  HeldPods(schedule::Scheduler& scheduler, std::vector<PodId> queue);

  [[nodiscard]] const std::vector<PodId>& queue() const { return queue_; }

  // A queued pod that must be held.
  struct Hold {
    PodId pod;
    PodBlockerPtr blocker;
    bool is_placed;  // whether the plan has given it a node, so that the plan is void
  };
  // Returns what a plan for queue() shows must be held too.
  [[nodiscard]] std::vector<Hold> faults_of(const ClusterFork& fork, const Outcome& outcome) const;
  // Replaces the pods in queue() and in `pending`.
  void hold(const std::vector<Hold>& holds, std::vector<PodId>& pending);
  // Puts back into `outcome.pending` the first held pod of each StatefulSet whose earlier pods all run after
  // all. Returns whether there was any.
  bool release(Outcome& outcome);

 private:
  schedule::Cluster& cluster_;
  std::vector<PodId> queue_;
  // The pods that StatefulSets are yet to create, with the ids that they had before any hold.
  absl::flat_hash_map<const Pod*, PodId> uncreated_;
  absl::flat_hash_map<PodId, PodId> copies_;  // the copy that stands for each held pod
};

// Lists the bound pods for which the cluster reports that a volume cannot be attached.
std::vector<StuckPod> pods_without_volumes(const schedule::Cluster& cluster,
                                           const std::vector<StuckPod>& known);

}  // namespace kubestow::capacity
