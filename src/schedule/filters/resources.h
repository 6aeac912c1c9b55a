#pragma once

#include <vector>

#include "schedule/cluster.h"

namespace kubestow {

// The pod's requests, less the extended resources that its scheduler profile ignores.
std::vector<ResourceAmount> checked_requests(const Cluster& cluster, PodId pod);

}  // namespace kubestow
