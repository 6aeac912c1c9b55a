#pragma once

#include "schedule/scheduler.h"

namespace kubestow::schedule {

// Returns every node that kube-scheduler could pick for the pod, however it breaks ties. On a large cluster
// the scheduler scores only a window of the feasible nodes (percentageOfNodesToScore); the result then covers
// every window, and may include nodes that cannot win. It is empty if no node is feasible, or if the pod
// would not be tried.
NodeSet possible_nodes(Scheduler& scheduler, PodId pod);

}  // namespace kubestow::schedule
