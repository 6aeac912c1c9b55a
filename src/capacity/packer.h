#pragma once

#include "capacity/outcome.h"

namespace kubestow::capacity {

// Places the outcome's pending pods tightly, each on a node that passes every hard rule and has an address
// for it. The first attempt is first-fit, in the order of `outcome.pending`. A small queue gets many further
// seeded attempts, each of which moves the pods that were left out to the front, and the best attempt is
// kept. No pod is preempted.
void pack_pending(ClusterFork& fork, Outcome& outcome);

// Places the pending pods under the same rules as pack_pending(), but each on the node that the scheduler's
// scores prefer, and in a single attempt.
void place_pending_by_score(ClusterFork& fork, Outcome& outcome);

}  // namespace kubestow::capacity
