#pragma once

#include <absl/container/node_hash_map.h>

#include <span>
#include <vector>

#include "capacity/growth.h"

namespace kubestow {

// Some pods of one shape.
struct Batch {
  PodId example{};
  int count = 0;
};

// Quick arithmetic on what a new node could hold. It only orders and prunes the planner's choices;
// whether a pod fits is always left to the scheduler.
class Estimates {
 public:
  using Room = IdVector<ResourceId, std::int64_t>;

  // The cluster must have every pod that will be asked about, or one of the same spec.
  Estimates(Scheduler& scheduler, const Catalog& catalog);

  // What is free on a new node once its daemons run.
  [[nodiscard]] const Room& room(OfferId offer) const { return offers_[offer].room; }
  [[nodiscard]] bool runs_all_daemons(OfferId offer) const { return offers_[offer].runs_all_daemons; }
  // An upper bound on how many such pods one new node holds. 0 is certain.
  int copies(PodId pod, OfferId offer) { return shape(pod).copies[offer]; }
  // What one such pod costs on the offer that is cheapest for it when full; 0 if none can hold it.
  double worth(PodId pod) { return shape(pod).worth; }
  // The worth of the pods that one new node takes, going through the batches in order.
  double worth_of_filling(OfferId offer, std::span<const Batch> batches);

 private:
  struct OfferFacts {
    std::shared_ptr<const Node> node;
    Room room;
    bool runs_all_daemons = true;
  };
  struct ShapeFacts {
    std::vector<ResourceAmount> requests;
    IdVector<OfferId, int> copies;
    double worth = 0;
  };

  const ShapeFacts& shape(PodId pod);

  Cluster& cluster_;
  const Catalog& catalog_;
  IdVector<OfferId, OfferFacts> offers_;
  absl::node_hash_map<ShapeId, ShapeFacts> shapes_;
};

}  // namespace kubestow
