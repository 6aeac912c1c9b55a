#pragma once

#include <vector>

#include "capacity/catalog.h"
#include "network/address_ledger.h"
#include "schedule/scheduler.h"

namespace kubestow::capacity {

// How many nodes of each offering to add.
using NodeCounts = IdVector<OfferingId, int>;

Cost cost_of(const NodeCounts& node_counts, const Catalog& catalog);
int node_count(const NodeCounts& node_counts);

// A Cluster together with the nodes that have been added to it, and the IP addresses that nodes and pods
// take. The Cluster is changed in place and never copied. A fork made by branch() is a what-if: unless it is
// adopted, its destructor rolls the Cluster back to where the branch began. Branches must therefore end in
// the reverse order of their creation.
class ClusterFork {
 public:
  // A node that this fork has added.
  struct Added {
    NodeId node;
    OfferingId offering;
    bool boots;                            // false if the node's subnet has no address for the node
    std::size_t daemons;                   // the number of the node's entries in daemons()
    schedule::Cluster::Checkpoint before;  // the cluster just before the node was added
  };
  // A daemon pod of an added node. A pod that did not fit is unbound, and has no shortage.
  struct Daemon {
    PodId pod;
    network::Shortage shortage;
  };

  ClusterFork(schedule::Scheduler& scheduler, const Catalog& catalog, network::AddressLedger addresses);
  ClusterFork(const ClusterFork&) = delete;
  ClusterFork& operator=(const ClusterFork&) = delete;
  ~ClusterFork();

  // Starts a what-if. The branch lists no added nodes at first, but this fork's nodes count towards its
  // groups' sizes.
  [[nodiscard]] ClusterFork branch() const { return ClusterFork(this); }
  // Takes over the changes of one of this fork's branches, which then rolls nothing back.
  void adopt(ClusterFork& branch);

  // Adds a node and binds its daemon pods before any other pod, as far as they fit. Does not check the
  // group's maxSize or any limit.
  NodeId add(OfferingId id);
  void add(const NodeCounts& node_counts);
  // Undoes the latest add() of a node. Nothing else may have changed since that call.
  void take_back_last();
  // Removes the node from the cluster and from its group's size. The node's addresses stay taken until the
  // caller calls AddressLedger::release_node().
  void remove(NodeId node, GroupId group);

  // Leaves the offerings in this zone without headroom, in this fork and its later branches. The name must
  // outlive them. Null opens the zone again.
  void close_zone(const std::string* zone) { closed_zone_ = zone; }

  // Does the same for the groups that are flagged.
  void close_groups(const IdVector<GroupId, char>& groups) { closed_groups_ = &groups; }

  // Tells whether, and why, the pod would get no address on the node.
  [[nodiscard]] network::Shortage shortage(PodId pod, NodeId node) const;
  // Whether the pod would get an address on the candidate's node once the victims have gone.
  [[nodiscard]] bool has_address_after(PodId pod, const schedule::PreemptionCandidate& candidate) const;
  // Returns the node that the scheduler would choose if it knew about addresses, or nothing if no feasible
  // node has an address for the pod.
  std::optional<NodeId> choose(PodId pod);
  // Binds the pod even if it then gets no address, as kube-scheduler does, and returns the shortage.
  network::Shortage place(PodId pod, NodeId node);

  [[nodiscard]] int size_of(GroupId group) const { return sizes_[group]; }
  // Returns how many more nodes the group may have, which is the largest int if it has no maxSize.
  [[nodiscard]] int headroom(GroupId group) const;
  // Returns how many more nodes of the offering its group's maxSize and the capacity limits allow.
  [[nodiscard]] int headroom(OfferingId offering) const;
  // Returns how many more nodes the offering's group may have, whichever of its offerings they are.
  [[nodiscard]] int sure_headroom(OfferingId offering) const;
  [[nodiscard]] bool has_room_for(OfferingId offering) const { return headroom(offering) > 0; }
  [[nodiscard]] bool has_room_for(const NodeCounts& more) const;
  // Returns how far the sum under one of the catalog's limits is below its maximum.
  [[nodiscard]] std::int64_t left_of_limit(std::size_t index) const {
    return catalog_.limits[index].most - capacities_[index];
  }
  // These two return the first capacity limit that one more node would exceed, or that the node's removal
  // would fall short of. The result is null if there is none.
  [[nodiscard]] const CapacityLimit* limit_on_adding(OfferingId offering) const;
  [[nodiscard]] const CapacityLimit* limit_on_removing(NodeId node) const;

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
  void count_node(OfferingId offering, int sign);

  schedule::Scheduler& scheduler_;
  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  network::AddressLedger addresses_;
  IdVector<GroupId, int> sizes_;
  std::vector<std::int64_t> capacities_;  // the sum under each of the catalog's limits
  IdVector<GroupId, int> names_used_;     // the number in the name of each group's latest new node
  std::optional<schedule::Cluster::Checkpoint> roll_back_to_;  // set in a branch until it is adopted
  const std::string* closed_zone_ = nullptr;
  const IdVector<GroupId, char>* closed_groups_ = nullptr;
  NodeCounts node_counts_;
  std::vector<Added> added_;
  std::vector<Daemon> daemons_;
};

// A node that a plan adds.
struct NewNode {
  std::shared_ptr<const Node> node;
  std::string group;
  std::string subnet;  // empty if unknown
  Cost cost = 0;
};

NewNode new_node_of(const ClusterFork& fork, const ClusterFork::Added& added);

}  // namespace kubestow::capacity
