#pragma once

#include <cstdint>
#include <span>

#include "model/node.h"

namespace kubestow::machines {

// Where a price comes from, from the most trustworthy to the least.
enum class PriceBasis : std::uint8_t {
  declared,  // a NodeGroup or a PriceList
  list,      // a built-in table, with an average discount for spot
  size,      // the node's cores, memory and GPUs, as no table has its type's price
  none,      // The node has no type, and counts as one currency unit.
};

// What one node costs for an hour.
struct Price {
  double hourly = 1;
  PriceBasis basis = PriceBasis::none;
};

// What a price depends on.
struct Purchase {
  const std::string& instance_type;
  std::string_view capacity_type;
  const std::string& zone;
  const ResourceList& capacity;
};

// Returns the price that the user has declared, or else the list price, or else an estimate from the size. Of
// the declared prices, one that names the zone goes before one that does not, and then the later goes first.
Price price_of(const Purchase& purchase, std::span<const DeclaredPrice> declared);
Price price_of(const Node& node, std::span<const DeclaredPrice> declared);

}  // namespace kubestow::machines
