#pragma once

#include <vector>

#include "simulate/cast.h"

namespace kubestow::simulate {

// Pods whose nodes are not known, and a bound on how many nodes they could fill between them.
class Crowd {
 public:
  struct Group {
    std::vector<std::int64_t> requests;  // by ResourceId: the most that one of its pods asks for
    int count = 0;
  };

  // The crowd can keep a pod off a set of nodes only if their prices sum to no more than its purse.
  struct Prices {
    IdVector<NodeId, double> of_node;
    double purse = 0;

    [[nodiscard]] bool affords(double total) const { return total <= purse + 1e-9; }
  };

  // `scored` counts what the scores charge for containers that request nothing.
  void add(schedule::Cluster& cluster, const Cast& cast, const Part& part, int count, bool scored = false);
  [[nodiscard]] bool empty() const;
  [[nodiscard]] std::int64_t total(ResourceId resource) const;
  // `nodes` each have room for the pod.
  [[nodiscard]] Prices prices(const schedule::Cluster& cluster, PodId pod,
                              const schedule::NodeSet& nodes) const;

  std::vector<Group> groups;
};

// The most pods of the part that run at one time, once those that were deleted have gone.
int headcount(const Cast& cast, const Part& part);

}  // namespace kubestow::simulate
