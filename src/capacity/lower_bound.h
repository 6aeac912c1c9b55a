#pragma once

#include <vector>

#include "capacity/cluster_fork.h"

namespace kubestow::capacity {

// A cost that no set of new nodes can beat, if it is to run `placed` beside what else the plan keeps.
// `growth` is the finished plan; the cluster is left as it is. docs/node-groups.md states the program.
Cost lower_bound(const ClusterFork& fork, const std::vector<PodId>& placed);

}  // namespace kubestow::capacity
