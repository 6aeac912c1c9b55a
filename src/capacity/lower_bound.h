#pragma once

#include <vector>

#include "capacity/cluster_fork.h"

namespace kubestow::capacity {

// Returns a lower bound on the cost of any set of new nodes that runs the pods in `placed`, beside the other
// pods and existing nodes that the plan keeps. `fork` holds the finished plan, and its cluster is left as it
// was. docs/node-groups.md states the linear program.
Cost lower_bound(const ClusterFork& fork, const std::vector<PodId>& placed);

// Returns a lower bound on the cost of any set of the fork's present nodes and new ones that holds all its
// bound pods, whatever the groups' limits and the rules on eviction. The cluster is left as it was.
Cost total_lower_bound(const ClusterFork& fork);

}  // namespace kubestow::capacity
