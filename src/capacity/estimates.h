#pragma once

#include <absl/container/node_hash_map.h>

#include <span>
#include <vector>

#include "capacity/growth.h"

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
    // An upper bound on how many such pods one new node holds.
    IdVector<OfferId, int> copies;
    // What one such pod costs on the offer that is cheapest for it when full; 0 if none can hold it.
    double worth = 0;
  };

  enum class Daemons : bool { ignored, paid_for };

  // The cluster must have every pod that will be asked about, or one of the same spec.
  explicit Estimates(const Growth& base, Daemons daemons = Daemons::paid_for);

  const ShapeFacts& of(PodId id);
  // What is free on a new node once its daemons run.
  [[nodiscard]] const Room& room(OfferId offer) const { return offers_[offer].room; }
  [[nodiscard]] bool runs_all_daemons(OfferId offer) const { return offers_[offer].runs_all_daemons; }
  // 1 if two such pods cannot share this node, and otherwise no limit.
  [[nodiscard]] int most_together(PodId id, const Node& node) const;
  // The worth of the pods that one new node takes, going through the batches in order.
  double worth_of_filling(OfferId offer, std::span<const Batch> batches);

 private:
  struct OfferFacts {
    std::shared_ptr<const Node> node;
    Room room;
    bool runs_all_daemons = true;
    int addresses = 0;
  };

  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  IdVector<OfferId, OfferFacts> offers_;
  absl::node_hash_map<ShapeId, ShapeFacts> shapes_;
};

}  // namespace kubestow::capacity
