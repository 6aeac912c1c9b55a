#pragma once

#include <vector>

#include "capacity/catalog.h"

// The changes to a purchase that the local search tries.
namespace kubestow::capacity {

// One entry for each node.
using Nodes = std::vector<OfferingId>;

struct Exchange {
  Nodes removed;
  Nodes added;
};

Cost price_of(const Nodes& nodes, const Catalog& catalog);

// Every way to pick `size` of the offers, with repeats. Cut off where there would be too many.
std::vector<Nodes> selections(const std::vector<OfferingId>& offerings, std::size_t size);

// The ways to buy `replaced` afresh from the offers that could be better: for less, with too little left
// for another node, or for the same with fewer nodes. Cut off where there would be too many.
std::vector<Nodes> rebuys(const Nodes& replaced, const std::vector<OfferingId>& offerings,
                          const Catalog& catalog);

}  // namespace kubestow::capacity
