#pragma once

#include <functional>
#include <string>
#include <vector>

#include "advise/spread.h"
#include "simulate/baseline.h"

namespace kubestow::advise {

struct Relocation {
  PodPtr pod;
  std::shared_ptr<const Node> from;
  std::shared_ptr<const Node> to;  // one of the landings, which are all better
  schedule::NodeSet destinations;  // by their place among the world's nodes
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
Rebalancing rebalance(const simulate::Baseline& baseline,
                      const std::function<bool(const simulate::ReplicaGroup&)>& is_asked = {},
                      std::size_t most_moves = std::numeric_limits<std::size_t>::max());

}  // namespace kubestow::advise
