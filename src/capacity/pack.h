#pragma once

#include <vector>

#include "capacity/outcome.h"

namespace kubestow::capacity {

// Implements --pack. Adds the cheapest nodes that the search finds for the queue, and places the pods on them
// and on the existing nodes. Every hard rule is kept, but the scheduler's scores are followed only if all
// pods still fit.
Outcome pack(ClusterFork& fork, const std::vector<PodId>& queue);

}  // namespace kubestow::capacity
