#pragma once

#include <span>
#include <vector>

#include "schedule/scheduler.h"

namespace kubestow::schedule {

// Adds the snapshot's pending pods to the cluster, and returns them in the order of the scheduler's queue: by
// priority, then age. Within a priority, pods that do not exist yet come last, with DaemonSet pods first and
// otherwise in input order.
std::vector<PodId> enqueue_pending_pods(Cluster& cluster);

// What happened to the pods in one call of run_queue().
struct QueueOutcome {
  // A preemption victim, and the node that it left.
  struct Evicted {
    PodId pod;
    NodeId from;
  };
  std::vector<PodId> placed;   // the pods that were bound, in that order
  std::vector<PodId> pending;  // the pods that found no node, including replacements for victims
  std::vector<Evicted> evicted;
  std::vector<PodId> lost;  // victims that nothing replaces
  std::size_t work = 0;     // a deterministic measure that is roughly proportional to the time taken
};

// Whether a pod that fits no node may preempt others.
enum class Preempt : bool { no, yes };
// Says whether a pod may take this way of making room. kube-scheduler has no such test.
using PreemptionTest = std::function<bool(PodId, const PreemptionCandidate&)>;

// Schedules the pods in turn, and retries the pending ones for as long as any other pod is placed. Preemption
// victims leave at once, and their controllers' replacements join the queue.
QueueOutcome run_queue(Scheduler& scheduler, std::vector<PodId> queue, Preempt preempt,
                       const PreemptionTest& is_allowed = {});

}  // namespace kubestow::schedule
