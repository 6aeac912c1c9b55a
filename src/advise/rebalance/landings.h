#pragma once

#include "schedule/scheduler.h"

namespace kubestow {

// Every node that kube-scheduler could pick for the pod: under any tie and, where it scores only a window of
// the feasible nodes, any window.
NodeSet possible_landings(Scheduler& scheduler, PodId pod);

}  // namespace kubestow
