#pragma once

#include <vector>

#include "simulate/state_layout.h"

namespace kubestow::simulate {

// Pods whose nodes are not known, and a bound on how many nodes they could fill between them.
class UnplacedLoad {
 public:
  struct Entry {
    std::vector<std::int64_t> requests;  // by ResourceId: the most that one of its pods asks for
    int count = 0;
  };

  // The crowd can keep a pod off a set of nodes only if their prices sum to no more than its purse.
  struct Weights {
    IdVector<NodeId, double> to_fill;
    double total_weight = 0;

    [[nodiscard]] bool can_fill(double total) const { return total <= total_weight + 1e-9; }
  };

  // `scored` counts what the scores charge for containers that request nothing.
  void add(schedule::Cluster& cluster, const StateLayout& layout, const Participant& participant, int count,
           bool scored = false);
  [[nodiscard]] bool empty() const;
  [[nodiscard]] std::int64_t total(ResourceId resource) const;
  // `nodes` each have room for the pod.
  [[nodiscard]] Weights weights(const schedule::Cluster& cluster, PodId pod,
                                const schedule::NodeSet& nodes) const;

  std::vector<Entry> entries;
};

// The most pods of the part that run at one time, once those that were deleted have gone.
int peak_replicas(const StateLayout& layout, const Participant& participant);

}  // namespace kubestow::simulate
