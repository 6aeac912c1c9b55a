#pragma once

#include <vector>

#include "capacity/outcome.h"

namespace kubestow::capacity {

// Adds the cheapest nodes that are found for the queue, and places its pods on them and the existing
// nodes. Every hard rule is kept, but the scheduler's scores count only where they cost nothing.
Outcome pack(ClusterFork& fork, const std::vector<PodId>& queue);

}  // namespace kubestow::capacity
