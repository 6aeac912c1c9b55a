#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <mutex>
#include <vector>

#include "capacity/catalog.h"
#include "network/address_ledger.h"
#include "schedule/scheduler.h"
#include "simulate/replica_group.h"
#include "workload/budgets.h"

namespace kubestow::simulate {

// How many pods of one node can have an address from its pool. A number that the node's pod limit keeps out
// of reach is kNoLimit.
struct NodeAddresses {
  static constexpr int kNoLimit = std::numeric_limits<int>::max();

  int in_use = 0;
  int limit = kNoLimit;           // the most, whatever other nodes do
  int without_subnet = kNoLimit;  // the most if the node gets nothing more from its subnets
};

// The snapshot from which every simulation of one input starts, with indexes over it. It is the input at
// rest: terminating pods have gone, except on unreachable nodes, nominations are cleared, and pending
// DaemonSet pods are bound where they fit. Threads may share a Baseline.
class Baseline {
 public:
  // Exclusive use of a Cluster that has the baseline's nodes and bound pods, and of a scheduler for it.
  // Clusters are costly to build, so they are pooled: the destructor rolls back every change and returns the
  // Cluster to the pool. Only one thread at a time may use a lease.
  class ClusterLease {
   public:
    explicit ClusterLease(const Baseline& baseline);
    ClusterLease(const ClusterLease&) = delete;
    ClusterLease& operator=(const ClusterLease&) = delete;
    ~ClusterLease();

    [[nodiscard]] schedule::Cluster& cluster() const { return *cluster_; }
    schedule::Scheduler& scheduler() { return scheduler_; }
    // Returns the cluster's id for one of the baseline's pods. A bound pod is taken off its node, and any
    // other pod is added to the cluster unbound.
    PodId detach(const PodPtr& pod);

   private:
    const Baseline& baseline_;
    std::unique_ptr<schedule::Cluster> cluster_;
    schedule::Cluster::Checkpoint start_;
    schedule::Scheduler scheduler_;
  };

  // Throws InputError for a node group that cannot be used.
  explicit Baseline(const Snapshot& input, capacity::CatalogOptions catalog_options = {});

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const std::vector<ReplicaGroup>& replica_groups() const { return replica_groups_; }
  // Returns null for a static pod, and for a pod that is in none of the baseline's groups. Pods are looked up
  // by address, so a copy is not found.
  [[nodiscard]] const ReplicaGroup* replica_group_of(const Pod& pod) const;
  // The pod counts of one of snapshot()'s PodDisruptionBudgets.
  [[nodiscard]] const workload::BudgetCoverage& coverage_of(const DisruptionBudget& budget) const {
    return coverage_[static_cast<std::size_t>(&budget - snapshot_.budgets.data())];
  }
  // The budgets that cover a pod of the group, be it in the input or new.
  [[nodiscard]] const std::vector<const DisruptionBudget*>& budgets_of(const ReplicaGroup& group) const;
  // The nodes that an autoscaler could add.
  [[nodiscard]] const capacity::Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const capacity::CatalogOptions& catalog_options() const { return catalog_options_; }
  [[nodiscard]] const network::AddressLedger& addresses() const { return addresses_; }
  [[nodiscard]] const NodeAddresses& addresses_of(NodeId node) const { return node_addresses_[node]; }
  // See AddressLedger::pods_that_subnets_cover().
  [[nodiscard]] int pods_that_subnets_cover() const { return pods_that_subnets_cover_; }
  // The offerings that are worth trying for the pods of any group. See capacity::shortlist().
  [[nodiscard]] const std::vector<capacity::OfferingId>& shortlist() const;

  [[nodiscard]] std::size_t node_count() const { return snapshot_.nodes.size(); }
  [[nodiscard]] const Node& node(NodeId id) const { return *snapshot_.nodes[index_of(id)]; }
  [[nodiscard]] std::optional<NodeId> find_node(const std::string& name) const;
  // The names of the zones of all nodes and node groups, sorted. "" stands for nodes without a zone.
  [[nodiscard]] const std::vector<std::string>& zones() const { return zones_; }
  [[nodiscard]] bool has_several_zones() const {
    return std::ranges::count_if(zones(), [](const std::string& zone) { return !zone.empty(); }) > 1;
  }
  // Both functions return an index into zones(), which must contain `zone`.
  [[nodiscard]] std::size_t zone_of(NodeId id) const { return zone_of_[id]; }
  [[nodiscard]] std::size_t zone_index(const std::string& zone) const;
  // The nodes in the order in which kube-scheduler looks at them, which takes a node from each zone in turn.
  [[nodiscard]] const std::vector<NodeId>& search_order() const { return search_order_; }

  // Warnings about what the input does not say of its node groups and its pod network.
  Warnings capacity_warnings;

 private:
  void index_nodes();

  Snapshot snapshot_;
  std::vector<ReplicaGroup> replica_groups_;
  absl::flat_hash_map<const Pod*, const ReplicaGroup*> replica_group_of_;
  std::vector<workload::BudgetCoverage> coverage_;
  capacity::CatalogOptions catalog_options_;
  capacity::Catalog catalog_;
  network::AddressLedger addresses_;
  IdVector<NodeId, NodeAddresses> node_addresses_;
  int pods_that_subnets_cover_;
  absl::flat_hash_map<std::string, NodeId> node_ids_;
  std::vector<std::string> zones_;
  IdVector<NodeId, std::size_t> zone_of_;
  std::vector<NodeId> search_order_;
  mutable std::once_flag finds_budgets_;
  mutable std::vector<std::vector<const DisruptionBudget*>> budgets_by_group_;
  mutable std::once_flag makes_shortlist_;
  mutable std::vector<capacity::OfferingId> shortlist_;
  mutable std::mutex mutex_;  // guards idle_clusters_
  mutable std::vector<std::unique_ptr<schedule::Cluster>> idle_clusters_;
};

}  // namespace kubestow::simulate
