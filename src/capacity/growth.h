#pragma once

#include <vector>

#include "capacity/catalog.h"
#include "schedule/scheduler.h"

namespace kubestow {

// How many nodes of each offer to add.
using Purchase = IdVector<OfferId, int>;

Cost cost_of(const Purchase& purchase, const Catalog& catalog);
int node_count(const Purchase& purchase);
bool within_group_limits(const Purchase& purchase, const Catalog& catalog);

// Nodes added to a cluster on trial. They, and all that happened since, are rolled back when this
// dies, unless keep() was called.
class Growth {
 public:
  struct Added {
    NodeId node;
    OfferId offer;
    std::size_t daemons;  // how many daemon pods it brought
    Cluster::Checkpoint before;
  };

  Growth(Scheduler& scheduler, const Catalog& catalog);
  Growth(const Growth&) = delete;
  Growth& operator=(const Growth&) = delete;
  ~Growth();

  // The node gets its daemons' pods before any other, as far as they fit. Ignores the group's limit.
  NodeId add(OfferId offer);
  void add(const Purchase& purchase);
  // Also rolls back what happened since that node was added.
  void take_back_last();
  void keep() { kept_ = true; }

  [[nodiscard]] bool has_room_for(OfferId offer) const;
  [[nodiscard]] const Purchase& purchase() const { return purchase_; }
  [[nodiscard]] const std::vector<Added>& added() const { return added_; }
  [[nodiscard]] const std::vector<PodId>& daemon_pods() const { return daemon_pods_; }

 private:
  Scheduler& scheduler_;
  Cluster& cluster_;
  const Catalog& catalog_;
  Cluster::Checkpoint start_;
  bool kept_ = false;
  Purchase purchase_;
  IdVector<GroupId, int> added_to_group_;
  std::vector<Added> added_;
  std::vector<PodId> daemon_pods_;
};

}  // namespace kubestow
