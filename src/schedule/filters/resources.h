#pragma once

#include <vector>

#include "schedule/cluster.h"

namespace kubestow::schedule {

// The pod's requests, less the extended resources that its scheduler profile ignores.
std::vector<ResourceAmount> checked_requests(const Cluster& cluster, PodId pod);

// How many such pods the node has the resources for, counting no further than `most`.
int copies_that_fit(const Cluster& cluster, PodId pod, NodeId node, int most);

}  // namespace kubestow::schedule
