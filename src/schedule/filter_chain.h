#pragma once

#include <optional>

#include "schedule/filters/filter.h"

namespace kubestow::schedule {

// All the hard rules for one pod, as kube-scheduler combines them.
class FilterChain {
 public:
  explicit FilterChain(const Incoming& incoming);

  // Moves on to another pod of the same shape. Neither may have claims.
  void set_pod(PodId pod);
  void apply(const Change& change);
  // See Filter::suppose.
  void suppose(const Change& change);

  [[nodiscard]] const std::optional<Refusal>& refusal() const { return refusal_; }
  const NodeSet& feasible();
  // These two need a pod without a refusal. The first gives what kube-scheduler reports, which is the
  // first filter to fail; the second gives what every filter says.
  Rejection check(NodeId node);
  Rejection check_every_filter(NodeId node);
  // Rules that count pods by domain have watches. These give the nodes that pass all rules but the one
  // with these counts, and all but any that has a watch. They leave nominated pods aside.
  NodeSet feasible_without(const DomainCounts* counts);
  NodeSet open_nodes() { return feasible_without(nullptr); }
  [[nodiscard]] std::vector<Watch> watches() const;

 private:
  [[nodiscard]] bool is_named(NodeId node) const;
  Rejection run_filters(NodeId node, bool stop_at_first);
  Rejection check_beside_nominated(NodeId node, bool stop_at_first);

  Cluster& cluster_;
  PodId pod_;
  std::optional<Refusal> refusal_;
  std::optional<NodeSet> named_;
  Filters filters_;
  NodeSet feasible_;
};

}  // namespace kubestow::schedule
