#pragma once

#include <string>
#include <vector>

#include "capacity/outcome.h"
#include "workload/eviction.h"

namespace kubestow::capacity {

// An existing node that scale-down removes, and the cost that this saves.
struct RemovedNode {
  std::shared_ptr<const Node> node;
  Cost cost = 0;
};

// A node that scale-down cannot remove, and the reason in words for the user.
struct KeptNode {
  std::shared_ptr<const Node> node;
  std::string reason;
};

// The result of scale_down().
struct ScaleDown {
  std::vector<RemovedNode> removed;  // in the order in which to drain them
  std::vector<KeptNode> kept;
};

// Which nodes scale_down() may remove, and which pods it may evict.
struct ScaleDownOptions {
  bool may_replace = false;  // whether a node may be replaced with a cheaper one
  // The nodes to try, in order. By default all nodes are tried, the emptiest first.
  std::optional<std::vector<NodeId>> candidates;
  workload::EvictionPolicy rules;
};

// Removes nodes one at a time, or replaces them with cheaper ones, for as long as the scheduler can place all
// their pods elsewhere. The pods that move are appended to the outcome's placed pods. docs/scale-down.md
// lists what keeps a node.
ScaleDown scale_down(ClusterFork& fork, Outcome& outcome, const ScaleDownOptions& options);

}  // namespace kubestow::capacity
