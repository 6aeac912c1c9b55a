#pragma once

#include <vector>

#include "capacity/cluster_fork.h"
#include "schedule/queue.h"

namespace kubestow::capacity {

// What became of the queued pods on a ClusterFork, including the daemon pods of its new nodes.
struct Outcome : schedule::QueueOutcome {
  // A pod that is bound to a node but gets no IP address.
  struct Starved {
    PodId pod;
    network::Shortage shortage;
  };
  std::vector<Starved> starved;  // disjoint from `placed`
  // Merges in the outcome of a later attempt to place this outcome's pending pods.
  void follow_with(const Outcome& later);
};

// Returns the outcome for the daemon pods of the fork's new nodes, before any other pod is tried.
Outcome daemon_outcome(const ClusterFork& fork);

// Lets the scheduler, which knows nothing of addresses, place the outcome's pending pods. Then gives the pods
// addresses in the order in which they were bound, and updates the outcome.
void schedule_pending(ClusterFork& fork, Outcome& outcome, schedule::Preempt preempt,
                      const schedule::PreemptionTest& is_allowed = {});

}  // namespace kubestow::capacity
