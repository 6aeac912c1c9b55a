#pragma once

#include <array>
#include <string>
#include <vector>

#include "schedule/scheduler.h"
#include "schedule/spread_rules.h"

namespace kubestow::advise {

// How far a workload's pods are from well spread, counted in the moves that it would take.
class SpreadDistance {
 public:
  // For its declared constraints, for replicas that share a zone, and for those that share a node.
  // The first that differs decides which of two is better.
  using Distance = std::array<int, 3>;

  // `example` is an unbound pod of the workload, and `own` the nodes of its running pods. It reads the
  // cluster once, and then follows only shift().
  SpreadDistance(schedule::Scheduler& scheduler, PodId example, const std::vector<NodeId>& own);

  Distance distance();
  // A pod moves: one of its own, or another that its constraints may count.
  void move_pod(PodId pod, bool is_own, NodeId from, NodeId to);
  // Nodes with equal keys are alike as the source or the target of a move.
  [[nodiscard]] std::vector<std::int64_t> key_of(NodeId node) const;
  // The worst that is wrong with it.
  std::string complaint();

 private:
  struct Measure {
    schedule::SpreadRule rule;
    std::size_t rank;  // in a Distance
    bool own_pods_only;

    int moves_needed();
  };

  std::vector<Measure> measures_;
};

}  // namespace kubestow::advise
