#pragma once

#include "capacity/offering_maker.h"

namespace kubestow::capacity {

// Adds the offerings of a NodeGroup, or of a group that only its nodes describe. `members` are its nodes.
// Throws InputError if its new nodes cannot be described.
void add_group_offerings(GroupId id, NodeGroup group, const Members& members, OfferingMaker& maker);

}  // namespace kubestow::capacity
