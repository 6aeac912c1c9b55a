#pragma once

#include <vector>

#include "capacity/pod_classes.h"

namespace kubestow::capacity {

// One new node, and how many pods of each class it takes.
struct Pattern {
  OfferingId offering{};
  std::vector<std::pair<std::size_t, int>> counts;  // pairs of class index and count, by ascending index

  auto operator<=>(const Pattern&) const = default;
};

// Divides the classes' pods among new nodes by column generation, as in the cutting-stock problem: a linear
// program picks among patterns, and its dual prices suggest better ones. Only resources, selectors, taints
// and limits per node are considered, so the caller must check each placement. The pods of the last few nodes
// are left over. The result is empty if the pods need only a few nodes, or if the groups' limits leave too
// little room.
std::vector<Pattern> cut_into_nodes(const std::vector<PodClass>& classes, const ClusterFork& base,
                                    const Estimates& estimates);

}  // namespace kubestow::capacity
