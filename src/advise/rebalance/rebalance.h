#pragma once

#include <functional>
#include <string>
#include <vector>

#include "advise/spread.h"
#include "simulate/world.h"

namespace kubestow {

struct Relocation {
  PodPtr pod;
  std::shared_ptr<const Node> from;
  std::shared_ptr<const Node> to;  // one of the landings, which are all better
  NodeSet landings;                // by their place among the world's nodes
};

struct LeftSkewed {
  std::string workload;
  std::string reason;
};

struct Rebalancing {
  std::vector<Relocation> moves;  // each after the replacement of the one before is ready
  std::vector<WorkloadSpread> spreads;
  std::vector<LeftSkewed> left;
};

// `is_asked` may be empty, for all teams.
Rebalancing rebalance(const World& world, const std::function<bool(const Team&)>& is_asked = {},
                      std::size_t most_moves = std::numeric_limits<std::size_t>::max());

}  // namespace kubestow
