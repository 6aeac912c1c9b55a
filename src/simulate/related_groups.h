#pragma once

#include <vector>

#include "simulate/baseline.h"

namespace kubestow::simulate {

// Sorts the replica groups into connected components, and returns the number of each group's component, by
// ReplicaGroup::index.
//
// The claim is that the pods of one component can affect those of another only by using up a node's
// resources. Two groups are connected if a filter or score of one counts the pods of the other, if the pods
// of both can conflict with others, as over a host port or a volume, or if they share a disruption budget or
// a namespace with a quota. The premise is that filters and scores read only what they declare. If one of
// them may read anything, all groups are in one component.
std::vector<std::size_t> components_of_related_groups(const Baseline& baseline);

}  // namespace kubestow::simulate
