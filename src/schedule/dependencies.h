#pragma once

#include <optional>

#include "schedule/filters/plugin.h"

namespace kubestow::schedule {

// The combined declarations of all filter plugins about one pod. FilterPlugin explains each declaration.
// Resources and DomainRules are not covered here, because callers reason about their numbers directly.
class PodDependencies {
 public:
  PodDependencies(const Cluster& cluster, PodId pod);

  // Whether some filter may depend on any part of the cluster, so that no shortcut is sound for the pod.
  [[nodiscard]] bool reads_anything() const { return reads_anything_; }
  // Whether a single other pod might make a node infeasible for this one, as by holding a host port or a
  // volume.
  [[nodiscard]] bool can_conflict() const { return reads_anything_ || !conflicting_.empty(); }
  // Returns the widest Conflict that `other` could cause for this pod once `other` is bound.
  [[nodiscard]] Conflict conflict_with(PodId other) const;
  // Returns a key that is equal for nodes on which the same further pods cause the same conflicts. An empty
  // result means that the node must not be treated as equivalent to any other.
  [[nodiscard]] std::optional<std::uint64_t> node_key(NodeId node) const;

 private:
  const Cluster& cluster_;
  PodId pod_;
  bool reads_anything_ = false;
  absl::InlinedVector<const FilterPlugin*, 4> conflicting_;  // the plugins with Reads::conflicting_pods
};

// Collects from all plugins the topology keys under which two copies of the pod can never share a node.
OnePerNodeKeys one_per_node_keys(const Cluster& cluster, PodId pod);

// Returns an upper bound, which ignores resources, on the copies of a pod with these keys that the node can
// hold. The bound is either 1 or the largest int.
int max_copies_on(const Node& node, const OnePerNodeKeys& keys);

// Whether every plugin declares FilterPlugin::is_decided_by_arithmetic() for the pod.
bool is_decided_by_arithmetic(const Cluster& cluster, PodId pod);

}  // namespace kubestow::schedule
