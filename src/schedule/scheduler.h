#pragma once

#include <cstdint>
#include <optional>

#include "schedule/filter_chain.h"
#include "schedule/preemption.h"
#include "schedule/ranking.h"

namespace kubestow {

// Answers for one pod at a time what kube-scheduler would do on the cluster as it stands.
//
// The first pod of a shape costs a vector pass over the nodes. Each further one costs what has changed
// since, and a few bitset operations. The cluster may be changed freely between calls.
class Scheduler {
 public:
  // Ties depend on the seed and the pod's name, and on nothing that happened before.
  Scheduler(Cluster& cluster, std::uint64_t seed) : cluster_(cluster), seed_(seed) {}

  [[nodiscard]] Cluster& cluster() const { return cluster_; }

  // False for a pod that is gated or belongs to an unknown scheduler. The methods below need true.
  [[nodiscard]] bool would_try(PodId pod) const;

  // Valid until the next call or change of the cluster.
  FilterChain& filters(PodId pod);
  bool fits(PodId pod, NodeId node);
  std::optional<NodeId> choose(PodId pod);
  std::vector<NodeScores> scores(PodId pod);
  // For a pod that fits no node and has no refusal.
  Preemption preemption(PodId pod);

  // Binds the pod, and its waiting claims with it.
  void place(PodId pod, NodeId node);

 private:
  [[nodiscard]] Incoming incoming(PodId pod) const;
  [[nodiscard]] bool can_catch_up(PodId pod) const;
  Ranking& ranking(PodId pod);
  [[nodiscard]] std::uint64_t tie_breaker(PodId pod) const;

  Cluster& cluster_;
  std::uint64_t seed_;
  std::optional<FilterChain> filters_;
  std::optional<Ranking> ranking_;
  // What those two were made for, and have seen.
  PodId pod_{};
  std::uint64_t layout_ = 0;
  std::uint64_t revision_ = 0;
};

}  // namespace kubestow
