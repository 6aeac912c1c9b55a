#pragma once

#include <vector>

#include "schedule/scheduler.h"

namespace kubestow::operate {

// Removes the pods for which Karpenter would launch a node from `pending`, so that no second node is ordered
// for them. A pod stays if no NodePool admits it, or if those that do have reached their limits.
void leave_pods_to_karpenter(schedule::Scheduler& scheduler, std::vector<PodId>& pending);

}  // namespace kubestow::operate
