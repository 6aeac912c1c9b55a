#pragma once

#include <cstdint>
#include <optional>

#include "schedule/filter_chain.h"
#include "schedule/preemption.h"
#include "schedule/ranking.h"

namespace kubestow::schedule {

// A model of kube-scheduler, which answers for one pod at a time on the cluster as it stands.
//
// The first pod of a shape costs a SIMD pass over the nodes. The filters and scores are then kept, so the
// next pod of that shape costs only a replay of the changes since, and a few bitset operations. The cluster
// may be changed freely between calls.
class Scheduler {
 public:
  // Ties are broken by the seed and the pod's name, and do not depend on earlier calls.
  Scheduler(Cluster& cluster, std::uint64_t seed) : cluster_(cluster), seed_(seed) {}

  [[nodiscard]] Cluster& cluster() const { return cluster_; }
  // Selects another way of breaking ties. Variant 0 uses the seed unchanged.
  // With `ignores_names`, workloads that differ only in their names get the same choices.
  void vary_ties(int variant, bool ignores_names = false) {
    variant_ = static_cast<std::uint64_t>(variant);
    ignores_names_ = ignores_names;
  }
  // Gives each tie to the node whose name sorts first. This is slower, but a choice then depends on neither
  // the pod's name nor the order in which nodes were added.
  void break_ties_by_node_name(bool on) { by_node_name_ = on; }
  [[nodiscard]] bool breaks_ties_by_node_name() const { return by_node_name_; }

  // Returns false for a pod that is gated, has a PodBlocker or names an unknown scheduler. The methods below
  // may be called only for a pod for which this is true.
  [[nodiscard]] bool would_try(PodId pod) const;

  // Returns the pod's filters, which are valid until the next call on this Scheduler or change of the
  // cluster.
  FilterChain& filters(PodId pod);
  // Returns the pod's scores. Call this only directly after filters(pod). The result is valid for as long as
  // those filters.
  Ranking& ranking(PodId pod);
  bool fits(PodId pod, NodeId node);
  // Returns the node that kube-scheduler would pick, without binding the pod. A nominated node that fits
  // comes first. The result is empty if no node is feasible.
  std::optional<NodeId> choose(PodId pod);
  // Returns the best of `nodes`, which must be a non-empty subset of the feasible nodes. Scores are
  // normalised over `nodes` alone.
  NodeId best_of(PodId pod, const NodeSet& nodes);
  [[nodiscard]] IncomingPod incoming(PodId pod) const;
  // Returns the scores of every feasible node.
  std::vector<ScoreBreakdown> scores(PodId pod);
  // Calls find_preemption() for the pod, which must fit no node and have no PreFilterReason.
  Preemption preemption(PodId pod, const CandidateTest& is_allowed = {});

  // Binds the pod and its waiting volume claims. The filters are not checked again.
  void place(PodId pod, NodeId node);

 private:
  // Whether the cached filters and scores can serve this pod once they have replayed the latest changes.
  [[nodiscard]] bool can_catch_up(PodId pod) const;

  [[nodiscard]] std::uint64_t tie_breaker(PodId pod) const;

  Cluster& cluster_;
  std::uint64_t seed_;
  std::uint64_t variant_ = 0;
  bool ignores_names_ = false;
  bool by_node_name_ = false;
  std::optional<FilterChain> filters_;
  std::optional<Ranking> ranking_;
  // The pod that `filters_` and `ranking_` last served, and the cluster's layout and revision at that time.
  PodId pod_{};
  std::uint64_t layout_ = 0;
  std::uint64_t revision_ = 0;
};

}  // namespace kubestow::schedule
