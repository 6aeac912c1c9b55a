#pragma once

#include "capacity/estimates.h"
#include "capacity/replica_room.h"

namespace kubestow::capacity {

// Counts the replicas that fit once every group has grown as far as helps them. `room` is the result of
// count_replicas() on the same fork. For each group and zone, one new node of the type that holds the most
// replicas within the limits is filled, and the rest is arithmetic. The result is empty if nothing limits the
// number.
std::optional<std::int64_t> count_replicas_with_growth(const ClusterFork& fork, Estimates& estimates,
                                                       const ReplicaSource& next, const ReplicaRoom& room);

}  // namespace kubestow::capacity
