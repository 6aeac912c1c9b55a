#pragma once

#include <functional>
#include <string>
#include <vector>

#include "advise/spread.h"
#include "simulate/baseline.h"

namespace kubestow::advise {

// One proposed eviction, and the nodes on which the pod's replacement may be scheduled.
struct Relocation {
  PodPtr pod;
  std::shared_ptr<const Node> from;
  // The destination that improves the spread least. Later moves assume that the replacement is there.
  std::shared_ptr<const Node> to;
  // Every node that the scheduler could pick, by index in the baseline. Each of them improves the spread.
  schedule::NodeSet destinations;
};

// A workload that stays badly spread, and why no eviction is proposed for it.
struct LeftSkewed {
  std::string workload;
  std::string reason;
};

// The result of `kubestow rebalance`.
struct Rebalancing {
  // The evictions in order. Each must wait until the replacement from the one before is ready.
  std::vector<Relocation> moves;
  std::vector<WorkloadSpread> spreads;  // the replicas by zone after all the moves
  std::vector<LeftSkewed> left;
};

// Finds up to `most_moves` evictions that are each certain to improve a workload's spread. docs/fixes.md
// gives the conditions. `is_asked` selects the replica groups whose pods may move; an empty function selects
// all.
Rebalancing rebalance(const simulate::Baseline& baseline,
                      const std::function<bool(const simulate::ReplicaGroup&)>& is_asked = {},
                      std::size_t most_moves = std::numeric_limits<std::size_t>::max());

}  // namespace kubestow::advise
