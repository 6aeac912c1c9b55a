#pragma once

#include <vector>

#include "simulate/state_layout.h"

namespace kubestow::simulate {

// Pods whose nodes are not known, and a bound on which nodes they could fill between them. A node is full for
// an incoming pod when it has too little left of some resource that the pod requests.
//
// Whether the pods can fill a set of nodes is a packing problem in several resources. weights() reduces it to
// a comparison of two sums. It gives each pod a weight, and each node a weight that is at most that of any
// set of pods which fills the node. A pod is on only one node, so filling a set of nodes takes pods that
// weigh at least as much as those nodes together. If all the pods weigh less, some node of the set keeps
// room, however the pods are placed. The converse does not hold. static_bounds.h has a worked example.
//
// The premises are that the entries do not understate the pods' number or requests, and that all other load
// on the nodes is already bound in the cluster. Only resources are considered.
class UnplacedLoad {
 public:
  // A number of pods of one participant, each taken to be as large as the largest.
  struct Entry {
    std::vector<std::int64_t> requests;  // by ResourceId: the most that one of its pods asks for
    int count = 0;
    std::array<std::int64_t, 2> least_cpu_and_memory{};  // that one of its pods asks for
  };

  // The two sides of the comparison, for one incoming pod.
  struct Weights {
    IdVector<NodeId, double> to_fill;  // a lower bound on the weight of pods that fills the node
    std::vector<double> of_entry;      // the weight of one pod of each entry, or 0 if it has none
    double total_weight = 0;           // the weight of all the unplaced pods

    // Whether the pods might fill every node of a set whose `to_fill` adds up to `total`. False is a proof
    // that they cannot, and the tolerance makes rounding err towards true.
    [[nodiscard]] bool can_fill(double total) const { return total <= total_weight + 1e-9; }
  };

  // Appends an entry for `count` of the participant's pods. With `scored`, the requests include what the
  // scores charge for containers that request nothing.
  void add(schedule::Cluster& cluster, const StateLayout& layout, const Participant& participant, int count,
           bool scored = false);
  // Whether there are no pods, although there may be entries.
  [[nodiscard]] bool empty() const;
  // What all the pods together request of the resource, capped so that it cannot overflow.
  [[nodiscard]] std::int64_t total(ResourceId resource) const;
  // An upper bound on how many of the pods the node can hold at once.
  [[nodiscard]] std::int64_t most_pods_on(const schedule::Cluster& cluster, NodeId node) const;
  // The weights for the incoming `pod`. Each of `nodes` must have room for it, and `to_fill` is meaningful
  // only for those nodes.
  [[nodiscard]] Weights weights(const schedule::Cluster& cluster, PodId pod,
                                const schedule::NodeSet& nodes) const;

  std::vector<Entry> entries;
};

// The most pods that the participant has once its deleted pods have gone: as many as it wants, or as many as
// it starts with if that is more. A rollout's surge is not included.
int peak_replicas(const StateLayout& layout, const Participant& participant);

}  // namespace kubestow::simulate
