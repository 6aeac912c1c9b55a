#pragma once

#include <set>
#include <string>
#include <vector>

#include "capacity/outcome.h"
#include "workload/eviction.h"

namespace kubestow::capacity {

// The kinds of reason for which scale-down keeps a node.
enum class KeptFor : std::uint8_t {
  nothing,
  its_pods,       // They find no other place, or would not come back.
  budget,         // A PodDisruptionBudget allows no eviction.
  annotation,     // The node or a pod is marked as not to be disrupted.
  kind_of_pod,    // A pod has no controller, has local storage, is a system pod or is not modelled.
  group_setting,  // Its group is at its minimum, its pool's policy keeps it, or it has no group.
  starting,
};
std::string_view name_of(KeptFor kind);

// Why a node stays, in words for the user. It converts to false if nothing keeps the node.
struct RemovalBlocker {
  KeptFor kind = KeptFor::nothing;
  std::string reason;

  explicit operator bool() const { return kind != KeptFor::nothing; }
};

// Which nodes scale_down() may remove, and which pods it may evict.
struct ScaleDownOptions {
  bool may_replace = false;  // whether nodes may be replaced with cheaper ones
  // The nodes to try, in order. By default all nodes are tried, first those that save most for each eviction.
  std::optional<std::vector<NodeId>> candidates;
  workload::EvictionPolicy rules;
  // How a node is closed while it is drained. The default is what `kubectl drain` does.
  bool cordons = true;
  bool sets_deletion_taint = false;
  std::set<std::string> spared_workloads;  // as Kind/namespace/name; their pods keep their nodes
  bool must_replace = false;  // whether a node may go only together with the adding of cheaper ones
  bool stops_after_one_step = false;
};

// Returns the node's pods that would need another node, by descending priority and then CPU request.
std::vector<PodId> displaced_from(const schedule::Cluster& cluster, NodeId node);

// Returns why the node may not be drained, wherever its pods would go. `now` is Snapshot::latest_time().
RemovalBlocker removal_blocker(const ClusterFork& fork, NodeId node, const Outcome& outcome,
                               const ScaleDownOptions& options, std::int64_t now);

}  // namespace kubestow::capacity
