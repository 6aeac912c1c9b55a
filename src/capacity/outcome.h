#pragma once

#include <vector>

#include "capacity/cluster_fork.h"
#include "schedule/queue.h"

namespace kubestow::capacity {

// What became of the pods on a grown cluster, the new nodes' daemon pods included.
struct Outcome : schedule::QueueOutcome {
  struct Starved {
    PodId pod;
    network::Shortage shortage;
  };
  std::vector<Starved> starved;  // bound, but without an address; not among `placed`
  // Takes in what became of the pods that were pending.
  void follow_with(const Outcome& later);
};

// The state of the growth's daemon pods, before any other pod is tried.
Outcome daemon_outcome(const ClusterFork& fork);

// Lets the scheduler, which knows nothing of addresses, place the outcome's pending pods. Then gives
// them addresses in the order in which they were bound.
void schedule_pending(ClusterFork& fork, Outcome& outcome, schedule::Preempt preempt);

}  // namespace kubestow::capacity
