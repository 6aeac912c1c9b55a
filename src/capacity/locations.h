#pragma once

#include <set>
#include <string>

#include "capacity/node_template.h"

// Where a node group can launch nodes.
namespace kubestow::capacity {

using Location = std::pair<std::string, std::string>;  // a zone, and a subnet if that is known

// Returns the subnets that the group's nodes use in the zone. Failing that, returns the zone's subnets that
// are not set aside for pods, and of those the ones tagged for pods only if there is no other. A single ""
// stands for an unknown subnet.
std::set<std::string> subnets_in(const std::string& zone, const Members& members, const Snapshot& snapshot);

// Throws InputError if the group names a subnet that is not in the input, or if none of its subnets is in one
// of its zones.
std::set<Location> locations_of(const NodeGroup& group, const Members& members, const Snapshot& snapshot);

}  // namespace kubestow::capacity
