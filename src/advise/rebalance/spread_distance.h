#pragma once

#include <array>
#include <string>
#include <vector>

#include "schedule/scheduler.h"
#include "schedule/spread_rules.h"

namespace kubestow::advise {

// Measures how far a workload is from being well spread, as the number of pod moves that it would take.
class SpreadDistance {
 public:
  // The moves needed to meet the declared constraints, to separate replicas that share a zone, and to
  // separate replicas that share a node. Distances compare lexicographically, and less is better.
  using Distance = std::array<int, 3>;

  // `example` is an unbound pod of the workload, and `own` has the node of each of its running pods. The
  // constructor reads the counts from the cluster once; afterwards only move_pod() changes them.
  SpreadDistance(schedule::Scheduler& scheduler, PodId example, const std::vector<NodeId>& own);

  Distance distance();
  // Updates the counts for a pod that moves. The pod is one of the workload's own, or another that its
  // constraints may count.
  void move_pod(PodId pod, bool is_own, NodeId from, NodeId to);
  // Returns a key such that nodes with equal keys have the same effect on the distance, as the source or as
  // the target of a move.
  [[nodiscard]] std::vector<std::int64_t> key_of(NodeId node) const;
  // Describes the most important way in which the workload is badly spread. The result is empty if it is well
  // spread.
  std::string complaint();

 private:
  // One declared constraint, or the implicit goal of a zone or a node for each replica, with its counts.
  struct Measure {
    schedule::SpreadRule rule;
    std::size_t rank;  // the index of the element of a Distance to which this measure adds
    bool own_pods_only;

    int moves_needed();
  };

  std::vector<Measure> measures_;
};

}  // namespace kubestow::advise
