#pragma once

#include <vector>

#include "capacity/catalog.h"

// The changes to a NodeCounts that the local search tries.
namespace kubestow::capacity {

// A multiset of new nodes, with one entry for each node.
using Nodes = std::vector<OfferingId>;

// One move of the local search, which replaces some new nodes with others.
struct Exchange {
  Nodes removed;
  Nodes added;
};

Cost price_of(const Nodes& nodes, const Catalog& catalog);

// Lists the ways to pick `size` of the offerings, with repetition. The list is cut off at a fixed length.
std::vector<Nodes> selections(const std::vector<OfferingId>& offerings, std::size_t size);

// Lists the sets of nodes from `offerings` that could be better than `replaced`, the shortest first. Each set
// either costs less, and leaves too little to add a node and still cost less, or costs the same with fewer
// nodes. The enumeration stops after a fixed number of steps, and lists nothing if `replaced` is large.
std::vector<Nodes> cheaper_replacements(const Nodes& replaced, const std::vector<OfferingId>& offerings,
                                        const Catalog& catalog);

}  // namespace kubestow::capacity
