#pragma once

#include <optional>

#include "schedule/filters/filter.h"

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
  // Rules that count pods by domain have watches. These give the nodes that pass all rules but the one
  // with these counts, and all but any that has a watch. They leave nominated pods aside.
  NodeSet feasible_without(const DomainCounts* counts);
  NodeSet candidate_nodes() { return feasible_without(nullptr); }
  [[nodiscard]] std::vector<DomainRule> domain_rules() const;

 private:
  [[nodiscard]] bool is_named(NodeId node) const;
  Reasons run_filters(NodeId node, bool stop_at_first);
  Reasons check_beside_nominated(NodeId node, bool stop_at_first);

  Cluster& cluster_;
  PodId pod_;
  std::optional<PreFilterReason> prefilter_reason_;
  std::optional<NodeSet> named_;
  Filters filters_;
  NodeSet feasible_;
};

}  // namespace kubestow::schedule
