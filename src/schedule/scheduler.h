#pragma once

#include <cstdint>
#include <optional>

#include "schedule/filter_chain.h"
#include "schedule/preemption.h"
#include "schedule/ranking.h"

namespace kubestow::schedule {

// Answers for one pod at a time what kube-scheduler would do on the cluster as it stands.
//
// The first pod of a shape costs a vector pass over the nodes. Each further one costs what has changed
// since, and a few bitset operations. The cluster may be changed freely between calls.
class Scheduler {
 public:
  // Ties depend on the seed and the pod's name, and on nothing that happened before.
  Scheduler(Cluster& cluster, std::uint64_t seed) : cluster_(cluster), seed_(seed) {}

  [[nodiscard]] Cluster& cluster() const { return cluster_; }
  // Each variant breaks ties another way. 0 is the seed's own.
  void vary_ties(int variant) { variant_ = static_cast<std::uint64_t>(variant); }
  // Slower, but then a choice depends on neither the pod's name nor the order in which nodes came.
  void break_ties_by_node_name(bool on) { by_node_name_ = on; }

  // False for a pod that is gated, over its quota or for an unknown scheduler. The methods below need true.
  [[nodiscard]] bool would_try(PodId pod) const;

  // Valid until the next call or change of the cluster.
  FilterChain& filters(PodId pod);
  // Only right after filters(pod), and valid as long.
  Ranking& ranking(PodId pod);
  bool fits(PodId pod, NodeId node);
  std::optional<NodeId> choose(PodId pod);
  // `nodes` are some of the feasible ones, and not none.
  NodeId best_of(PodId pod, const NodeSet& nodes);
  [[nodiscard]] IncomingPod incoming(PodId pod) const;
  std::vector<NodeScores> scores(PodId pod);
  // For a pod that fits no node and has no refusal.
  Preemption preemption(PodId pod, const CandidateTest& is_allowed = {});

  // Binds the pod, and its waiting claims with it.
  void place(PodId pod, NodeId node);

 private:
  [[nodiscard]] bool can_catch_up(PodId pod) const;

  [[nodiscard]] std::uint64_t tie_breaker(PodId pod) const;

  Cluster& cluster_;
  std::uint64_t seed_;
  std::uint64_t variant_ = 0;
  bool by_node_name_ = false;
  std::optional<FilterChain> filters_;
  std::optional<Ranking> ranking_;
  // What those two were made for, and have seen.
  PodId pod_{};
  std::uint64_t layout_ = 0;
  std::uint64_t revision_ = 0;
};

}  // namespace kubestow::schedule
