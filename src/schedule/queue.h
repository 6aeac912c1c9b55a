#pragma once

#include <span>
#include <vector>

#include "schedule/scheduler.h"

namespace kubestow::schedule {

// Adds the snapshot's pending pods to the cluster, and returns them in the order of the scheduler's
// queue: by priority, then age. Pods that do not exist yet come last, daemons first, in input order.
std::vector<PodId> enqueue_pending_pods(Cluster& cluster);

struct QueueOutcome {
  struct Evicted {
    PodId pod;
    NodeId from;
  };
  std::vector<PodId> placed;   // in order; they are bound now
  std::vector<PodId> pending;  // includes replacements for victims
  std::vector<Evicted> evicted;
  std::vector<PodId> lost;  // victims that nothing replaces
  std::size_t work = 0;     // roughly proportional to the time that it took
};

enum class Preempt : bool { no, yes };

// Schedules the pods in turn, and tries the stuck ones again for as long as any other is placed.
// Victims leave at once, and their controllers' replacements join the queue.
QueueOutcome run_queue(Scheduler& scheduler, std::vector<PodId> queue, Preempt preempt);

}  // namespace kubestow::schedule
