#pragma once

#include <optional>
#include <vector>

#include "capacity/estimates.h"

namespace kubestow::capacity {

// A guess that some nodes could give way to cheaper ones of one offering.
struct ProposedExchange {
  OfferingId offering{};
  int new_nodes = 0;
  // The nodes whose pods the offering admits, the worst value for money first. The new nodes
  // should have room for the first of them, and may turn out to hold more.
  std::vector<NodeId> old_nodes;
  double saving_per_eviction = 0;
};

// Proposes the next exchange among these nodes, by arithmetic alone. In each zone it takes the offering that
// holds the worst nodes' pods for the least share of their price, so that no pod should have to move again
// for a still better one. Of the zones, it takes the one that saves most for each eviction. Karpenter's nodes
// give way only to nodes of their own pool, and other nodes to those of any other group. The result is empty
// if nothing would save money.
std::optional<ProposedExchange> propose_exchange(const ClusterFork& fork, Estimates& estimates,
                                                 const std::vector<NodeId>& candidates);

}  // namespace kubestow::capacity
