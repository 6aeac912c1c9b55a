#pragma once

#include <optional>
#include <vector>

#include "capacity/estimates.h"

namespace kubestow::capacity {

// Fractional numbers of new nodes that have room for a queue of pods, by arithmetic alone.
struct NodeMix {
  IdVector<OfferingId, double> nodes;
  double cost = 0;        // in the unit of Cost
  int pods_left_out = 0;  // those that no new node can take, and that the mix ignores

  // Multiplies the numbers by `scale`, and rounds each up.
  [[nodiscard]] NodeCounts rounded(double scale) const;
};

// Whether pods with different ratios of memory to CPU may be given to different kinds of node. That is
// cheaper, but the scheduler follows such a division only in part.
enum class Ratios : bool { mixed, sorted };

// What a mix expects of whatever places the pods.
struct Packing {
  Ratios ratios{};
  double waste = 0;  // the room that each node leaves unused, in average pods; more of it favours large nodes
};

// Solves a small linear program for the cheapest mix. It pools the pods that the same offerings hold, and
// gives the zones equal shares where pods must spread or where that costs nothing. The result is empty if the
// limits leave too little room.
std::optional<NodeMix> cheapest_mix(const ClusterFork& base, Estimates& estimates,
                                    const std::vector<PodId>& queue, Packing packing);

}  // namespace kubestow::capacity
