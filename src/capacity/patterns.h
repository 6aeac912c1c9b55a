#pragma once

#include <vector>

#include "capacity/pod_classes.h"

namespace kubestow::capacity {

// One new node, and how many pods of each class it takes.
struct Pattern {
  OfferingId offering{};
  std::vector<std::pair<std::size_t, int>> counts;  // by class index, ascending

  auto operator<=>(const Pattern&) const = default;
};

// Cuts the classes into nodes, as in the cutting-stock problem: a linear program picks among patterns,
// and its prices suggest better ones. Only resources, selectors and limits per node are considered.
// The last few nodes' worth of pods is left over. Empty if the groups' limits leave too little room.
std::vector<Pattern> cut_into_nodes(const std::vector<PodClass>& classes, const ClusterFork& base,
                                    const Estimates& estimates);

}  // namespace kubestow::capacity
