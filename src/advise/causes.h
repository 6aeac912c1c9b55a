#pragma once

#include <vector>

#include "schedule/diagnosis.h"

namespace kubestow {

// The fewest rules that between them turn down every node, each with its numbers. Empty for a pod that is
// refused before any node is looked at, or that has a node.
std::vector<Blocker> smallest_cause(Scheduler& scheduler, PodId pod);

// A bound pod whose presence keeps this one off some node by anti-affinity.
struct Rival {
  PodId pod;
  bool carries_the_term;  // rather than the pod that is kept out
};
// One for each workload.
std::vector<Rival> find_rivals(Scheduler& scheduler, PodId pod);

// Of the nodes that lack nothing but room, or failing that of all, the one that lacks least.
struct NearestNode {
  NodeId node;
  std::vector<ResourceAmount> lacks;
};
std::optional<NearestNode> find_nearest_node(Scheduler& scheduler, PodId pod);

}  // namespace kubestow
