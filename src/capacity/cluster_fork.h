#pragma once

#include <vector>

#include "capacity/catalog.h"
#include "network/address_ledger.h"
#include "schedule/scheduler.h"

namespace kubestow::capacity {

// How many nodes of each offer to add.
using NodeCounts = IdVector<OfferingId, int>;

Cost cost_of(const NodeCounts& node_counts, const Catalog& catalog);
int node_count(const NodeCounts& node_counts);

// Nodes added to a cluster, and the addresses that they and the placed pods take. A branch is a
// what-if: when it dies, the cluster is rolled back to where it began.
class ClusterFork {
 public:
  struct Added {
    NodeId node;
    OfferingId offering;
    bool boots;           // false if its subnet has no address for it
    std::size_t daemons;  // how many daemon pods it brought
    schedule::Cluster::Checkpoint before;
  };
  struct Daemon {
    PodId pod;
    network::Shortage shortage;
  };

  ClusterFork(schedule::Scheduler& scheduler, const Catalog& catalog, network::AddressLedger addresses);
  ClusterFork(const ClusterFork&) = delete;
  ClusterFork& operator=(const ClusterFork&) = delete;
  ~ClusterFork();

  // Starts with no nodes of its own, and counts this one's toward the groups' sizes.
  [[nodiscard]] ClusterFork branch() const { return ClusterFork(this); }
  // Makes a branch's changes this one's own.
  void adopt(ClusterFork& branch);

  // The node gets its daemons' pods before any other, as far as they fit. Ignores the group's limit.
  NodeId add(OfferingId id);
  void add(const NodeCounts& node_counts);
  // Only while nothing has happened since the node was added.
  void take_back_last();
  // Its addresses stay taken until they are released.
  void remove(NodeId node, GroupId group);

  [[nodiscard]] network::Shortage shortage(PodId pod, NodeId node) const;
  // Where the scheduler would put the pod if it knew about addresses.
  std::optional<NodeId> choose(PodId pod);
  // Binds the pod, even if it then gets no address.
  network::Shortage place(PodId pod, NodeId node);

  [[nodiscard]] int size_of(GroupId group) const { return sizes_[group]; }
  // How many more nodes the group may have.
  [[nodiscard]] int headroom(GroupId group) const;
  [[nodiscard]] bool has_room_for(OfferingId offering) const {
    return headroom(catalog_.offerings[offering].group) > 0;
  }
  [[nodiscard]] bool has_room_for(const NodeCounts& more) const;

  [[nodiscard]] schedule::Scheduler& scheduler() const { return scheduler_; }
  [[nodiscard]] schedule::Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] network::AddressLedger& addresses() { return addresses_; }
  [[nodiscard]] const network::AddressLedger& addresses() const { return addresses_; }
  [[nodiscard]] const NodeCounts& node_counts() const { return node_counts_; }
  [[nodiscard]] const std::vector<Added>& added() const { return added_; }
  [[nodiscard]] const std::vector<Daemon>& daemons() const { return daemons_; }

 private:
  explicit ClusterFork(const ClusterFork* base);

  schedule::Scheduler& scheduler_;
  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  network::AddressLedger addresses_;
  IdVector<GroupId, int> sizes_;
  IdVector<GroupId, int> names_used_;
  std::optional<schedule::Cluster::Checkpoint> roll_back_to_;
  NodeCounts node_counts_;
  std::vector<Added> added_;
  std::vector<Daemon> daemons_;
};

}  // namespace kubestow::capacity
