#pragma once

#include <absl/container/node_hash_map.h>

#include <span>
#include <vector>

#include "capacity/cluster_fork.h"
#include "schedule/dependencies.h"

namespace kubestow::capacity {

// Some pods of one shape.
struct Batch {
  PodId example{};
  int count = 0;
};

using Room = IdVector<ResourceId, std::int64_t>;

// How many pods with these requests the room holds.
int copies_in(const Room& room, const std::vector<schedule::ResourceAmount>& requests, int at_most);
Room free_on(const schedule::Cluster& cluster, NodeId node);

// Quick arithmetic on what a new node could hold. It only orders and prunes the planner's choices;
// whether a pod fits is always left to the scheduler.
class Estimates {
 public:
  struct ShapeFacts {
    std::vector<schedule::ResourceAmount> requests;
    schedule::OnePerNodeKeys one_per_node;
    // An upper bound on how many such pods one new node holds.
    IdVector<OfferingId, int> copies;
    // What one such pod costs on the offer that is cheapest for it when full; 0 if none can hold it.
    double unit_cost = 0;
  };

  enum class Daemons : bool { ignored, paid_for };

  // The cluster must have every pod that will be asked about, or one of the same spec.
  explicit Estimates(const ClusterFork& base, Daemons daemons = Daemons::paid_for);

  const ShapeFacts& of(PodId id);
  // What is free on a new node once its daemons run.
  [[nodiscard]] const Room& room(OfferingId offering) const { return offerings_[offering].room; }
  [[nodiscard]] bool runs_all_daemons(OfferingId offering) const {
    return offerings_[offering].runs_all_daemons;
  }

  // The worth of the pods that one new node takes, going through the batches in order.
  double value_of_filling(OfferingId offering, std::span<const Batch> batches);

 private:
  struct OfferingFacts {
    std::shared_ptr<const Node> node;
    Room room;
    bool runs_all_daemons = true;
    int addresses = 0;
  };

  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  IdVector<OfferingId, OfferingFacts> offerings_;
  absl::node_hash_map<ShapeId, ShapeFacts> shapes_;
};

}  // namespace kubestow::capacity
