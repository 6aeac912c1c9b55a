#pragma once

#include <optional>

#include "schedule/filters/plugin.h"

namespace kubestow::schedule {

// All the hard rules for one pod, as kube-scheduler combines them.
class FilterChain {
 public:
  explicit FilterChain(const IncomingPod& incoming);

  // Moves on to another pod of the same shape. Neither may have claims.
  void set_pod(PodId pod);
  void apply(const Change& change);
  // See Filter::suppose.
  void suppose(const Change& change);

  [[nodiscard]] const std::optional<PreFilterReason>& prefilter_reason() const { return prefilter_reason_; }
  const NodeSet& feasible();
  // These two need a pod without a refusal. The first gives what kube-scheduler reports, which is the
  // first filter to fail; the second gives what every filter says.
  Reasons check(NodeId node);
  Reasons check_every_filter(NodeId node);
  // Whether some plugin rejects the node for a reason that it declares to be final. This too needs a pod
  // without a PreFilterReason.
  bool rejects_finally(NodeId node);

  // Whether some plugin declares Reads::anything for the pod.
  [[nodiscard]] bool reads_anything() const { return reads_anything_; }
  // The nodes that pass every filter but the one with these counts. Nominated pods are left aside.
  NodeSet feasible_without(const DomainCounts& counts);
  // The nodes that pass the filters which list no DomainRule and do not read anything. Binding more pods can
  // only shrink what those filters pass, so no other node can become feasible by it.
  NodeSet candidate_nodes();
  [[nodiscard]] std::vector<DomainRule> domain_rules() const;

 private:
  enum class Report : std::uint8_t { first, all, only_final };

  template <typename Predicate>
  NodeSet passing(Predicate is_applied);
  [[nodiscard]] bool is_named(NodeId node) const;
  Reasons run_filters(NodeId node, Report report);
  Reasons check_beside_nominated(NodeId node, Report report);

  Cluster& cluster_;
  PodId pod_;
  std::optional<PreFilterReason> prefilter_reason_;
  std::optional<NodeSet> named_;
  Filters filters_;
  absl::InlinedVector<const FilterPlugin*, 8> plugin_of_;  // for each filter
  bool reads_anything_ = false;
  NodeSet feasible_;
};

}  // namespace kubestow::schedule
