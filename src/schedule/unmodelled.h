#pragma once

#include <string>

#include "schedule/cluster.h"

namespace kubestow::schedule {

// What the pod asks of its node that the filters do not check, as it would follow "has"; empty if nothing.
// Such a pod is never bound, moved or preempted.
std::string unmodelled_requirement(const Cluster& cluster, PodId pod);

}  // namespace kubestow::schedule
