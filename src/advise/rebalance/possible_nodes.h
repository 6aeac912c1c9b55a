#pragma once

#include "schedule/scheduler.h"

namespace kubestow::advise {

// Every node that kube-scheduler could pick for the pod: under any tie and, where it scores only a window of
// the feasible nodes, any window.
schedule::NodeSet possible_nodes(schedule::Scheduler& scheduler, PodId pod);

}  // namespace kubestow::advise
