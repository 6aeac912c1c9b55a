#pragma once

#include <vector>

#include "schedule/cluster.h"

namespace kubestow::schedule {

// Returns the pod's requests, without the extended resources that its scheduler profile ignores.
const std::vector<ResourceAmount>& checked_requests(const Cluster& cluster, PodId pod);

// Returns how many copies of the pod fit in the node's free resources, up to `most`. No other rule is
// checked.
int copies_that_fit(const Cluster& cluster, PodId pod, NodeId node, int most);

}  // namespace kubestow::schedule
