#pragma once

#include <optional>

#include "schedule/filters/plugin.h"

namespace kubestow::schedule {

// What all filter plugins together declare about one pod. FilterPlugin explains each declaration. Resources
// and DomainRules are not covered here, because callers reason about their numbers.
class PodDependencies {
 public:
  PodDependencies(const Cluster& cluster, PodId pod);

  // Whether some filter may depend on any part of the cluster, so that no shortcut is sound for the pod.
  [[nodiscard]] bool reads_anything() const { return reads_anything_; }
  // Whether a single other pod might stand in this one's way, as by holding a host port or a volume.
  [[nodiscard]] bool can_conflict() const { return reads_anything_ || !conflicting_.empty(); }
  // The worst that `other` could do to this pod once it is bound.
  [[nodiscard]] Conflict conflict_with(PodId other) const;
  // A key that is equal for nodes on which conflicts play out alike. It is empty if the node is like no
  // other.
  [[nodiscard]] std::optional<std::uint64_t> node_key(NodeId node) const;

 private:
  const Cluster& cluster_;
  PodId pod_;
  bool reads_anything_ = false;
  absl::InlinedVector<const FilterPlugin*, 4> conflicting_;  // those that declare Reads::conflicting_pods
};

// The keys of all plugins under which two copies of the pod can never share a node.
OnePerNodeKeys one_per_node_keys(const Cluster& cluster, PodId pod);

// An upper bound on the copies of a pod with these keys that the node holds, whatever its resources.
int max_copies_on(const Node& node, const OnePerNodeKeys& keys);

// Whether every plugin declares FilterPlugin::is_decided_by_arithmetic() for the pod.
bool is_decided_by_arithmetic(const Cluster& cluster, PodId pod);

}  // namespace kubestow::schedule
