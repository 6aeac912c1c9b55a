#include "simulate/baseline.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include <set>

#include "capacity/held_pods.h"
#include "capacity/shortlist.h"
#include "simulate/related_groups.h"

namespace kubestow::simulate {
namespace {

// Binds each pending DaemonSet pod that fits on its node, and takes it to be ready.
void bind_pending_daemons(Snapshot& snapshot) {
  const auto waits = [](const auto& pod) { return pod->is_daemon() && pod->node_name.empty(); };
  if (absl::c_none_of(snapshot.pods, waits)) return;
  schedule::Cluster cluster(snapshot);
  schedule::Scheduler scheduler(cluster, 0);
  for (std::shared_ptr<Pod>& pod : snapshot.pods) {
    if (!waits(pod)) continue;
    const PodId id = cluster.add_pod(pod);
    if (const std::optional<NodeId> node = scheduler.would_try(id) ? scheduler.choose(id) : std::nullopt) {
      cluster.bind(id, *node);
      pod = std::make_shared<Pod>(*pod);
      pod->node_name = cluster.nodes()[*node].name;
      pod->status = {};
    }
  }
}

// Returns the snapshot as it will be once terminating pods have gone and DaemonSet pods have been placed.
Snapshot at_rest(Snapshot snapshot) {
  absl::flat_hash_set<std::string> unreachable;
  for (const auto& node : snapshot.nodes) {
    if (node->is_unreachable()) unreachable.insert(node->name);
  }
  // A terminating pod on an unreachable node stays, since no kubelet confirms that it has ended.
  std::erase_if(snapshot.pods,
                [&](const auto& pod) { return pod->terminating && !unreachable.contains(pod->node_name); });
  for (std::shared_ptr<Pod>& pod : snapshot.pods) {
    if (pod->status.nominated_node.empty()) continue;
    pod = std::make_shared<Pod>(*pod);
    pod->status.nominated_node.clear();
  }
  bind_pending_daemons(snapshot);
  return snapshot;
}

// Returns the snapshot's replica groups, with what the cluster reports of them against the model. `input` is
// the same snapshot before it came to rest.
std::vector<ReplicaGroup> groups_with_contradictions(const Snapshot& snapshot, const Snapshot& input) {
  std::vector<ReplicaGroup> groups = replica_groups_of(snapshot);
  std::optional<schedule::Cluster> cluster;
  for (ReplicaGroup& group : groups) {
    for (const PodPtr& pod : group.pods) {
      PodBlockerPtr blocker =
          pod->status.event && !pod->node_name.empty() ? capacity::blocker_of_event(*pod) : nullptr;
      if (pod->status.unschedulable && pod->node_name.empty()) {
        if (!cluster) cluster.emplace(input);
        schedule::Scheduler scheduler(*cluster, 0);
        blocker = capacity::contradicted_by_scheduler(scheduler, cluster->add_pod(pod));
      }
      if (!blocker) continue;
      group.contradiction = "pod " + pod->name + ": " + blocker->message;
      break;
    }
  }
  return groups;
}

IdVector<NodeId, NodeAddresses> addresses_by_node(const Snapshot& snapshot,
                                                  const network::AddressLedger& ledger) {
  struct Use {
    int addresses = 0;
    int other_slots = 0;  // taken for good by pods without an address from the pool
  };
  absl::flat_hash_map<std::string_view, Use> uses;
  for (const auto& pod : snapshot.pods) {
    if (network::address_need(*pod->spec) == network::AddressNeed::from_pool) {
      ++uses[pod->node_name].addresses;
    } else if (pod->is_tied_to_node()) {
      ++uses[pod->node_name].other_slots;
    }
  }
  IdVector<NodeId, NodeAddresses> by_node;
  for (std::size_t node = 0; node < ledger.node_count(); ++node) {
    const network::NodeNetwork& network = ledger.network(node);
    const Use use = uses[snapshot.nodes[node]->name];
    const int slots = network.pod_slots - use.other_slots;
    NodeAddresses addresses{use.addresses};
    if (network.capacity < slots) addresses.limit = network.capacity;
    if (!network.pod_subnets.empty()) {
      const int spare = ledger.spare_in_pool(node, slots - use.addresses);
      if (use.addresses + spare < std::min(slots, network.capacity)) {
        addresses.without_subnet = use.addresses + spare;
        // A node keeps its pool, so one that cannot grow now never will.
        if (network.pool && ledger.pods_that_would_start(node, spare + 1) == spare)
          addresses.limit = std::exchange(addresses.without_subnet, NodeAddresses::kNoLimit);
      }
    }
    by_node.add(addresses);
  }
  return by_node;
}

}  // namespace

Baseline::Baseline(const Snapshot& input, capacity::CatalogOptions catalog_options)
    : snapshot_(at_rest(input)),
      replica_groups_(groups_with_contradictions(snapshot_, input)),
      coverage_(workload::budget_coverage(snapshot_)),
      catalog_options_(catalog_options),
      catalog_(capacity::make_catalog(snapshot_, capacity_warnings, catalog_options)),
      addresses_(snapshot_, capacity_warnings),
      node_addresses_(addresses_by_node(snapshot_, addresses_)),
      pods_that_subnets_cover_(addresses_.pods_that_subnets_cover()) {
  for (const ReplicaGroup& group : replica_groups_) {
    for (const PodPtr& pod : group.pods) replica_group_of_[pod.get()] = &group;
  }
  index_nodes();
  catalog_.warn_of_assumptions(catalog_.group_ids(), capacity_warnings);
}

void Baseline::index_nodes() {
  std::set<std::string> zones;
  for (const auto& node : snapshot_.nodes) zones.insert(node->zone());
  for (const capacity::Offering& offering : catalog_.offerings) zones.insert(offering.zone);
  zones_.assign(zones.begin(), zones.end());
  std::vector<std::pair<int, NodeId>> turns;
  std::vector<int> seen_in_zone(zones_.size());
  for (const auto& node : snapshot_.nodes) {
    const NodeId id = node_ids_[node->name] = zone_of_.add(zone_index(node->zone()));
    turns.emplace_back(seen_in_zone[zone_of_[id]]++, id);
  }
  absl::c_sort(turns, [&](const auto& a, const auto& b) {
    return std::pair(a.first, zone_of_[a.second]) < std::pair(b.first, zone_of_[b.second]);
  });
  for (const auto& [turn, id] : turns) search_order_.push_back(id);
}

const std::vector<const DisruptionBudget*>& Baseline::budgets_of(const ReplicaGroup& group) const {
  std::call_once(finds_budgets_, [&] {
    budgets_by_group_.resize(replica_groups_.size());
    if (snapshot_.budgets.empty()) return;
    SelectorIndex<const DisruptionBudget*> by_selector;
    for (const DisruptionBudget& budget : snapshot_.budgets) {
      if (budget.selector) by_selector.add(*budget.selector, &budget);
    }
    for (const ReplicaGroup& each : replica_groups_) {
      std::vector<PodPtr> pods = each.pods;
      if (each.is_replaced()) {
        for (const Revision revision : {Revision::former, Revision::current}) {
          // A selector may name the ordinal of a StatefulSet's pod.
          for (int index = 0; index < (each.is_stateful() ? std::max(each.set.wanted(), 1) : 1); ++index)
            pods.push_back(each.make(revision, each.set.ordinal_at(index)));
        }
      }
      std::set<const DisruptionBudget*> budgets;
      absl::flat_hash_set<const Labels*> seen;
      for (const PodPtr& pod : pods) {
        if (!seen.insert(pod->labels.get()).second) continue;
        by_selector.for_each_candidate(*pod->labels, [&](const DisruptionBudget* budget) {
          if (budget->covers(*pod)) budgets.insert(budget);
        });
      }
      budgets_by_group_[each.index].assign(budgets.begin(), budgets.end());
    }
  });
  return budgets_by_group_[group.index];
}

const std::vector<capacity::OfferingId>& Baseline::shortlist() const {
  std::call_once(makes_shortlist_, [&] {
    ClusterLease lease(*this);
    std::vector<PodId> pods;
    for (const ReplicaGroup& group : replica_groups_) {
      if (group.is_daemon()) continue;
      if (group.is_replaced()) {
        const PodId next = lease.cluster().add_pod(group.make(Revision::current, group.set.ordinal_at(0)));
        pods.insert(pods.end(), static_cast<std::size_t>(std::max(group.set.wanted(), 1)), next);
      }
      for (const PodPtr& pod : group.pods) {
        if (pod->node_name.empty()) pods.push_back(lease.cluster().add_pod(pod));
      }
    }
    shortlist_ = capacity::shortlist({lease.scheduler(), catalog_, addresses_}, pods);
  });
  return shortlist_;
}

const std::vector<std::size_t>& Baseline::components() const {
  std::call_once(finds_components_, [&] { components_ = components_of_related_groups(*this); });
  return components_;
}

std::size_t Baseline::zone_index(const std::string& zone) const {
  return static_cast<std::size_t>(absl::c_lower_bound(zones_, zone) - zones_.begin());
}

std::optional<NodeId> Baseline::find_node(const std::string& name) const {
  const auto found = node_ids_.find(name);
  return found != node_ids_.end() ? std::optional(found->second) : std::nullopt;
}

const ReplicaGroup* Baseline::replica_group_of(const Pod& pod) const {
  const auto found = replica_group_of_.find(&pod);
  return found != replica_group_of_.end() ? found->second : nullptr;
}

Baseline::ClusterLease::ClusterLease(const Baseline& baseline)
    : baseline_(baseline),
      cluster_([&] {
        std::unique_lock lock(baseline.mutex_);
        if (baseline.idle_clusters_.empty()) {
          lock.unlock();
          return std::make_unique<schedule::Cluster>(baseline.snapshot_);
        }
        std::unique_ptr<schedule::Cluster> idle = std::move(baseline.idle_clusters_.back());
        baseline.idle_clusters_.pop_back();
        return idle;
      }()),
      start_(cluster_->checkpoint()),
      scheduler_(*cluster_, 0) {}

Baseline::ClusterLease::~ClusterLease() {
  cluster_->rollback(start_);
  const std::scoped_lock lock(baseline_.mutex_);
  baseline_.idle_clusters_.push_back(std::move(cluster_));
}

PodId Baseline::ClusterLease::detach(const PodPtr& pod) {
  if (const std::optional<NodeId> node = baseline_.find_node(pod->node_name)) {
    for (const PodId resident : cluster_->pods_on(*node)) {
      if (cluster_->state(resident).pod != pod) continue;
      cluster_->unbind(resident);
      return resident;
    }
  }
  return cluster_->add_pod(pod);
}

}  // namespace kubestow::simulate
