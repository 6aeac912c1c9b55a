#pragma once

#include <span>
#include <vector>

#include "capacity/cluster_fork.h"

namespace kubestow::capacity {

// Returns the offerings that a search for these pods should try, in the catalog's order. Those are all that
// have few alternatives. Where a NodePool has many types for the same place, quick arithmetic picks those
// that hold the pods most cheaply: one pod, all the replicas of one workload, or a share of all the pods. So
// a pod that fits any offering within the limits fits one on the list.
std::vector<OfferingId> shortlist(const ClusterFork& fork, std::span<const PodId> pods);

}  // namespace kubestow::capacity
