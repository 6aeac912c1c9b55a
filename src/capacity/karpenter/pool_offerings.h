#pragma once

#include "capacity/karpenter/demand.h"
#include "capacity/offering_maker.h"

namespace kubestow::capacity {

// Adds the offerings of a group that is a NodePool, and notes in the group what had to be assumed.
//
// A pool may allow thousands of combinations of type, zone and capacity type. One is left out if another
// costs no more, has at least as much of everything that pods request, uses no more of the pool's limits, and
// looks the same to every pod of the snapshot.
void add_pool_offerings(GroupId id, const Members& members, const Demand& demand, OfferingMaker& maker);

// Adds the limits of every NodePool, once the catalog's offerings are complete.
void add_pool_limits(Catalog& catalog, const Snapshot& snapshot);

}  // namespace kubestow::capacity
