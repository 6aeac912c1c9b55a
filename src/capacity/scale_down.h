#pragma once

#include <set>
#include <string>
#include <vector>

#include "capacity/outcome.h"
#include "workload/eviction.h"

namespace kubestow::capacity {

// An existing node that scale-down removes, and the cost that this saves.
struct RemovedNode {
  std::shared_ptr<const Node> node;
  Cost cost = 0;
  std::vector<PodPtr> evictions;  // its pods, in the order in which they are proved to land
};

// A node that scale-down cannot remove, and the reason in words for the user.
struct KeptNode {
  std::shared_ptr<const Node> node;
  std::string reason;
  bool waits_for_budget = false;  // whether the reason is a disruption budget, which may soon allow more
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
  // How a node is closed while it is drained. The default is what `kubectl drain` does.
  bool cordons = true;
  bool sets_deletion_taint = false;
  std::set<std::string> spared_workloads;  // as Kind/namespace/name; their pods keep their nodes
};

// Removes nodes one at a time, or replaces them with cheaper ones, for as long as their pods are proved to be
// replaced elsewhere. The replacements are appended to the outcome's placed pods, under the names of the pods
// that they replace. docs/scale-down.md lists what keeps a node.
ScaleDown scale_down(ClusterFork& fork, Outcome& outcome, const ScaleDownOptions& options);

}  // namespace kubestow::capacity
