#pragma once

#include <vector>

#include "schedule/diagnosis.h"

namespace kubestow::advise {

// The fewest rules that between them turn down every node, each with its numbers. Empty for a pod that is
// refused before any node is looked at, or that has a node.
std::vector<schedule::Blocker> minimal_blockers(schedule::Scheduler& scheduler, PodId pod);

// A bound pod whose presence keeps this one off some node by anti-affinity.
struct AntiAffinityConflict {
  PodId pod;
  bool carries_the_term;  // rather than the pod that is kept out
};
// One for each workload.
std::vector<AntiAffinityConflict> find_anti_affinity_conflicts(schedule::Scheduler& scheduler, PodId pod);

// Of the nodes that lack nothing but room, or failing that of all, the one that lacks least.
struct NearestNode {
  NodeId node;
  std::vector<schedule::ResourceAmount> lacks;
};
std::optional<NearestNode> find_nearest_node(schedule::Scheduler& scheduler, PodId pod);

}  // namespace kubestow::advise
