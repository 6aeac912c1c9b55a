#include "capacity/cluster_fork.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "workload/daemons.h"

namespace kubestow::capacity {

Cost cost_of(const NodeCounts& node_counts, const Catalog& catalog) {
  return absl::c_inner_product(node_counts, catalog.offerings, Cost{0}, std::plus(),
                               [](int nodes, const Offering& offering) { return nodes * offering.cost; });
}

int node_count(const NodeCounts& node_counts) { return absl::c_accumulate(node_counts, 0); }

ClusterFork::ClusterFork(schedule::Scheduler& scheduler, const Catalog& catalog,
                         network::AddressLedger addresses)
    : scheduler_(scheduler),
      cluster_(scheduler.cluster()),
      catalog_(catalog),
      addresses_(std::move(addresses)) {
  for (const Group& group : catalog.groups) sizes_.add(group.size);
  for (const CapacityLimit& limit : catalog.limits) capacities_.push_back(limit.existing);
  names_used_.resize(catalog.groups.size());
  node_counts_.resize(catalog.offerings.size());
}

ClusterFork::ClusterFork(const ClusterFork* base)
    : ClusterFork(base->scheduler_, base->catalog_, base->addresses_) {
  sizes_ = base->sizes_;
  capacities_ = base->capacities_;
  names_used_ = base->names_used_;
  closed_zone_ = base->closed_zone_;
  closed_groups_ = base->closed_groups_;
  roll_back_to_ = cluster_.checkpoint();
}

ClusterFork::~ClusterFork() {
  if (roll_back_to_) cluster_.rollback(*roll_back_to_);
}

void ClusterFork::adopt(ClusterFork& branch) {
  branch.roll_back_to_.reset();
  addresses_ = branch.addresses_;
  sizes_ = branch.sizes_;
  capacities_ = branch.capacities_;
  names_used_ = branch.names_used_;
  absl::c_transform(node_counts_, branch.node_counts_, node_counts_.begin(), std::plus());
  added_.insert(added_.end(), branch.added_.begin(), branch.added_.end());
  daemons_.insert(daemons_.end(), branch.daemons_.begin(), branch.daemons_.end());
}

void ClusterFork::count_node(OfferingId offering, int sign) {
  node_counts_[offering] += sign;
  sizes_[catalog_.offerings[offering].group] += sign;
  for (std::size_t index = 0; index < capacities_.size(); ++index)
    capacities_[index] += sign * catalog_.limits[index].of_offering[offering];
}

NodeId ClusterFork::add(OfferingId id) {
  const Offering& offering = catalog_.offerings[id];
  const schedule::Cluster::Checkpoint before = cluster_.checkpoint();
  count_node(id, 1);
  std::string name =
      fmt::format("{}-new-{}", catalog_.groups[offering.group].name, ++names_used_[offering.group]);
  while (cluster_.nodes().find(name)) name += "x";
  const NodeId node = cluster_.add_node(offering.make_node(name));
  const Node& added = cluster_.nodes()[node];
  const bool boots = addresses_.add_node(offering.network);

  std::vector<PodId> pods;
  for (const auto* daemons : {&cluster_.snapshot().daemons, &offering.inferred_daemons}) {
    for (const DaemonTemplate& daemon : *daemons) {
      if (workload::runs_on(daemon, added))
        pods.push_back(cluster_.add_pod(workload::daemon_pod(daemon, added)));
    }
  }
  absl::c_stable_sort(
      pods, [&](PodId a, PodId b) { return cluster_.state(a).priority > cluster_.state(b).priority; });
  for (const PodId pod : pods) {
    const bool fits = scheduler_.would_try(pod) && scheduler_.fits(pod, node);
    daemons_.push_back({pod, fits ? place(pod, node) : network::Shortage::none});
  }
  added_.push_back({node, id, boots, pods.size(), before});
  return node;
}

void ClusterFork::add(const NodeCounts& node_counts) {
  for (const OfferingId offering : catalog_.offering_ids()) {
    for (int count = 0; count < node_counts[offering]; ++count) add(offering);
  }
}

void ClusterFork::take_back_last() {
  const Added& last = added_.back();
  const GroupId group = catalog_.offerings[last.offering].group;
  cluster_.rollback(last.before);
  addresses_.remove_last_node();
  count_node(last.offering, -1);
  --names_used_[group];
  daemons_.resize(daemons_.size() - last.daemons);
  added_.pop_back();
}

void ClusterFork::remove(NodeId node, GroupId group) {
  for (std::size_t index = 0; index < capacities_.size(); ++index)
    capacities_[index] -= catalog_.limits[index].amount_on(cluster_.nodes()[node]);
  cluster_.remove_node(node);
  --sizes_[group];
}

network::Shortage ClusterFork::shortage(PodId pod, NodeId node) const {
  return addresses_.shortage(index_of(node), network::address_need(*cluster_.pod(pod).spec));
}

bool ClusterFork::has_address_after(PodId pod, const schedule::PreemptionCandidate& candidate) const {
  if (shortage(pod, candidate.node) == network::Shortage::none) return true;
  const auto need = [&](PodId each) { return network::address_need(*cluster_.pod(each).spec); };
  network::AddressLedger addresses = addresses_;
  for (const PodId victim : candidate.victims) addresses.stop_pod(index_of(candidate.node), need(victim));
  return addresses.shortage(index_of(candidate.node), need(pod)) == network::Shortage::none;
}

std::optional<NodeId> ClusterFork::choose(PodId pod) {
  const std::optional<NodeId> first = scheduler_.choose(pod);
  if (!first || shortage(pod, *first) == network::Shortage::none) return first;
  schedule::NodeSet supplied = scheduler_.filters(pod).feasible();
  supplied.for_each([&](NodeId node) { supplied.set(node, shortage(pod, node) == network::Shortage::none); });
  return supplied.empty() ? std::nullopt : std::optional(scheduler_.best_of(pod, supplied));
}

network::Shortage ClusterFork::place(PodId pod, NodeId node) {
  scheduler_.place(pod, node);
  return addresses_.start_pod(index_of(node), network::address_need(*cluster_.pod(pod).spec));
}

int ClusterFork::headroom(GroupId group) const {
  if (closed_groups_ != nullptr && (*closed_groups_)[group] != 0) return 0;
  const std::optional<int>& most = catalog_.groups[group].max_size;
  return most ? std::max(*most - sizes_[group], 0) : std::numeric_limits<int>::max();
}

int ClusterFork::headroom(OfferingId offering) const {
  if (closed_zone_ != nullptr && *closed_zone_ == catalog_.offerings[offering].zone) return 0;
  std::int64_t room = headroom(catalog_.offerings[offering].group);
  for (std::size_t index = 0; index < capacities_.size(); ++index) {
    const CapacityLimit& limit = catalog_.limits[index];
    if (limit.of_offering[offering] > 0)
      room = std::clamp<std::int64_t>((left_of_limit(index)) / limit.of_offering[offering], 0, room);
  }
  return static_cast<int>(room);
}

int ClusterFork::sure_headroom(OfferingId offering) const {
  std::int64_t room = headroom(offering);
  for (std::size_t index = 0; index < capacities_.size(); ++index) {
    const CapacityLimit& limit = catalog_.limits[index];
    if (limit.of_offering[offering] > 0)
      room =
          std::clamp<std::int64_t>((left_of_limit(index)) / *absl::c_max_element(limit.of_offering), 0, room);
  }
  return static_cast<int>(room);
}

const CapacityLimit* ClusterFork::limit_on_adding(OfferingId offering) const {
  for (std::size_t index = 0; index < capacities_.size(); ++index) {
    const CapacityLimit& limit = catalog_.limits[index];
    if (limit.of_offering[offering] > std::max<std::int64_t>(left_of_limit(index), 0)) return &limit;
  }
  return nullptr;
}

const CapacityLimit* ClusterFork::limit_on_removing(NodeId node) const {
  for (std::size_t index = 0; index < capacities_.size(); ++index) {
    const CapacityLimit& limit = catalog_.limits[index];
    if (limit.amount_on(cluster_.nodes()[node]) > std::max<std::int64_t>(capacities_[index] - limit.least, 0))
      return &limit;
  }
  return nullptr;
}

bool ClusterFork::has_room_for(const NodeCounts& more) const {
  for (std::size_t index = 0; index < capacities_.size(); ++index) {
    const CapacityLimit& limit = catalog_.limits[index];
    if (absl::c_inner_product(more, limit.of_offering, std::int64_t{0}) >
        std::max<std::int64_t>(left_of_limit(index), 0))
      return false;
  }
  IdVector<GroupId, int> wanted;
  wanted.resize(catalog_.groups.size());
  return absl::c_all_of(catalog_.offering_ids(), [&](OfferingId offering) {
    const GroupId group = catalog_.offerings[offering].group;
    return more[offering] == 0 ||
           (has_room_for(offering) && (wanted[group] += more[offering]) <= headroom(group));
  });
}

NewNode new_node_of(const ClusterFork& fork, const ClusterFork::Added& added) {
  const Offering& offering = fork.catalog().offerings[added.offering];
  return {fork.cluster().nodes().share(added.node), fork.catalog().groups[offering.group].name,
          offering.prototype.planned_subnet, offering.cost};
}

}  // namespace kubestow::capacity
