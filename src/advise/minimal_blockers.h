#pragma once

#include <vector>

#include "schedule/diagnosis.h"

namespace kubestow::advise {

// Returns the fewest rules that between them reject every node, each with the numbers behind it. The result
// is empty for a pod that is bound, or that is rejected before any node is looked at.
std::vector<schedule::Blocker> minimal_blockers(schedule::Scheduler& scheduler, PodId pod);

// A bound pod that conflicts with a pending pod through a required anti-affinity term of either one.
struct AntiAffinityConflict {
  PodId pod;
  bool carries_the_term;  // true if the term is the bound pod's, false if it is the pending pod's
};
// Returns at most one conflict for each workload and each value of `carries_the_term`. Only the terms'
// selectors are compared, not their topology keys.
std::vector<AntiAffinityConflict> find_anti_affinity_conflicts(schedule::Scheduler& scheduler, PodId pod);

// The node that comes nearest to having room for a pod, and the amounts that it lacks.
struct NearestNode {
  NodeId node;
  std::vector<schedule::ResourceAmount> lacks;
};
// Of the nodes that lack resources or a pod slot, returns one that the fewest other rules reject and, among
// those, that lacks the smallest share of the pod's requests. Returns nothing if no node lacks room.
std::optional<NearestNode> find_nearest_node(schedule::Scheduler& scheduler, PodId pod);

}  // namespace kubestow::advise
