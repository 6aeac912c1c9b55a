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

// What every simulation of one input starts from: the input once its terminating pods have gone and its
// DaemonSets have their pods. Threads may share it.
class Baseline {
 public:
  // A cluster with the world's nodes and bound pods, for one thread. What is done to it is undone.
  class ClusterLease {
   public:
    explicit ClusterLease(const Baseline& baseline);
    ClusterLease(const ClusterLease&) = delete;
    ClusterLease& operator=(const ClusterLease&) = delete;
    ~ClusterLease();

    [[nodiscard]] schedule::Cluster& cluster() const { return *cluster_; }
    schedule::Scheduler& scheduler() { return scheduler_; }
    // The id of one of the world's pods. One that is bound is taken off its node.
    PodId detach(const PodPtr& pod);

   private:
    const Baseline& baseline_;
    std::unique_ptr<schedule::Cluster> cluster_;
    schedule::Cluster::Checkpoint start_;
    schedule::Scheduler scheduler_;
  };

  // Throws InputError for a node group that cannot be used.
  explicit Baseline(const Snapshot& input);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const std::vector<ReplicaGroup>& replica_groups() const { return replica_groups_; }
  // Null for a static pod, and for one that is not the world's.
  [[nodiscard]] const ReplicaGroup* replica_group_of(const Pod& pod) const;
  [[nodiscard]] const std::vector<workload::BudgetCoverage>& coverage() const { return coverage_; }
  [[nodiscard]] const capacity::Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const network::AddressLedger& addresses() const { return addresses_; }
  // How many more pods every node has addresses for, of those that the scheduler would let onto it.
  [[nodiscard]] int spare_addresses() const { return spare_addresses_; }

  [[nodiscard]] std::size_t node_count() const { return snapshot_.nodes.size(); }
  [[nodiscard]] const Node& node(NodeId id) const { return *snapshot_.nodes[index_of(id)]; }
  [[nodiscard]] std::optional<NodeId> find_node(const std::string& name) const;
  // Sorted. "" stands for nodes without a zone, and a node group's zones are included.
  [[nodiscard]] const std::vector<std::string>& zones() const { return zones_; }
  [[nodiscard]] std::size_t zone_of(NodeId id) const { return zone_of_[id]; }
  [[nodiscard]] std::size_t zone_index(const std::string& zone) const;
  // kube-scheduler's list, which takes a node from each zone in turn.
  [[nodiscard]] const std::vector<NodeId>& search_order() const { return search_order_; }

  // What the node groups and the pod network leave open.
  Warnings capacity_warnings;

 private:
  void index_nodes();

  Snapshot snapshot_;
  std::vector<ReplicaGroup> replica_groups_;
  absl::flat_hash_map<const Pod*, const ReplicaGroup*> replica_group_of_;
  std::vector<workload::BudgetCoverage> coverage_;
  capacity::Catalog catalog_;
  network::AddressLedger addresses_;
  int spare_addresses_;
  absl::flat_hash_map<std::string, NodeId> node_ids_;
  std::vector<std::string> zones_;
  IdVector<NodeId, std::size_t> zone_of_;
  std::vector<NodeId> search_order_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<schedule::Cluster>> idle_clusters_;
};

}  // namespace kubestow::simulate
