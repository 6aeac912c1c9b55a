#pragma once

#include <optional>

#include "schedule/filters/plugin.h"

namespace kubestow::schedule {

// All the filters for one pod, combined as kube-scheduler combines them.
class FilterChain {
 public:
  explicit FilterChain(const IncomingPod& incoming);

  // Reuses the filters for another pod of the same shape. Neither pod may have volume claims.
  void set_pod(PodId pod);
  // These two methods call Filter::apply() and Filter::suppose() on every filter.
  void apply(const Change& change);
  void suppose(const Change& change);

  // Returns why the pod is rejected before any node is checked. The result is empty if the pod is not.
  [[nodiscard]] const std::optional<PreFilterReason>& prefilter_reason() const { return prefilter_reason_; }
  // Returns the nodes that pass every filter, taking nominated pods into account. The next call overwrites
  // the set.
  const NodeSet& feasible();
  // Returns the reasons of the first filter that rejects the node, which is what kube-scheduler reports. The
  // result is empty if the node passes. The pod must have no PreFilterReason.
  Reasons check(NodeId node);
  // Returns the reasons of every filter that rejects the node. The pod must have no PreFilterReason.
  Reasons check_every_filter(NodeId node);
  // Whether some plugin rejects the node for a reason that FilterPlugin::is_final() accepts. The pod must
  // have no PreFilterReason.
  bool rejects_finally(NodeId node);

  // Whether some plugin declares Reads::anything for the pod.
  [[nodiscard]] bool reads_anything() const { return reads_anything_; }
  // Returns the nodes that pass every filter except the one that owns `counts`. Nominated pods are ignored.
  NodeSet feasible_without(const DomainCounts& counts);
  // Returns the nodes that pass the filters which list no DomainRule and do not declare Reads::anything.
  // Binding more pods can only shrink what those filters pass, so it cannot make any other node feasible.
  NodeSet candidate_nodes();
  [[nodiscard]] std::vector<DomainRule> domain_rules() const;

 private:
  // Which reasons run_filters() returns: those of the first filter to fail, all of them, or only final ones.
  enum class Report : std::uint8_t { first, all, only_final };

  template <typename Predicate>
  NodeSet passing(Predicate is_applied);
  // Whether the node is among those that the pod's pin or node affinity names. It is true for every node if
  // the pod names none.
  [[nodiscard]] bool is_named(NodeId node) const;
  Reasons run_filters(NodeId node, Report report);
  Reasons check_beside_nominated(NodeId node, Report report);

  Cluster& cluster_;
  PodId pod_;
  std::optional<PreFilterReason> prefilter_reason_;
  std::optional<NodeSet> named_;
  Filters filters_;
  absl::InlinedVector<const FilterPlugin*, 8> plugin_of_;  // parallel to `filters_`
  bool reads_anything_ = false;
  NodeSet feasible_;
};

}  // namespace kubestow::schedule
