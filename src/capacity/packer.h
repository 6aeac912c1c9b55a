#pragma once

#include "capacity/outcome.h"

namespace kubestow::capacity {

// Places the outcome's pending pods tightly, each on a node that passes every hard rule and has an
// address for it. They come in the order in which to try them first. Small queues get many seeded
// attempts, each of which moves the pods that were left out to the front.
void pack_pending(ClusterFork& fork, Outcome& outcome);

// As above, but each pod goes where the scheduler's scores prefer, and nothing is tried twice.
void place_pending_by_score(ClusterFork& fork, Outcome& outcome);

}  // namespace kubestow::capacity
