#include "schedule/cluster.h"

#include <absl/algorithm/container.h>

#include "schedule/device_allocator.h"

namespace kubestow::schedule {
namespace {

void update_members(std::vector<PodId>& members, const Change& change) {
  if (change.sign > 0) {
    members.push_back(change.pod);
    return;
  }
  *std::find(members.rbegin(), members.rend(), change.pod) = members.back();
  members.pop_back();
}

}  // namespace

Cluster::Cluster(const Snapshot& snapshot)
    : snapshot_(snapshot),
      counters_(snapshot.namespace_labels),
      volumes_(snapshot.storage),
      devices_(snapshot) {
  for (const Service& service : snapshot.services)
    services_by_namespace_[service.ns].add(service.selector, &service);
  for (const auto& node : snapshot.nodes) add_node(node);
  // Nearly every cluster needs these topologies, so they are built at once and not on first use.
  nodes_.topology(std::string(label::kHostname));
  nodes_.topology(std::string(label::kHostname), Grouping::each_node_its_own);
  nodes_.topology(std::string(label::kZone));
  nodes_.topology(std::string(label::kZone), Grouping::missing_as_empty);
  pods_.reserve(snapshot.pods.size());
  for (const auto& pod : snapshot.pods) {
    if (const std::optional<NodeId> node = nodes_.find(pod->node_name)) bind(add_pod(pod), *node);
    if (pod->node_name.empty() && !pod->terminating) unplaced_.push_back(pod);
    journal_.clear();
  }
  journal_.clear();
}

NodeId Cluster::add_node(std::shared_ptr<const Node> node) {
  const NodeId id = nodes_.push(std::move(node));
  resources_.set_allocatable(id, nodes_[id].allocatable);
  residents_.add({});
  journal_.emplace_back(NodeAdded{});
  ++layout_;
  return id;
}

void Cluster::remove_node(NodeId node) {
  while (!pods_on(node).empty()) unbind(pods_on(node).back());
  nodes_.set_present(node, false);
  journal_.emplace_back(NodeRemoved{node});
  ++layout_;
}

void Cluster::retaint(NodeId node, std::shared_ptr<const Node> changed) {
  journal_.emplace_back(Retainted{node, nodes_.retaint(node, std::move(changed))});
  ++layout_;
}

ShapeId Cluster::shape_of(const PodPtr& pod) {
  const ShapeKey key(pod->ns, pod->labels.get(), pod->spec.get(), pod->controller_selector.get(),
                     pod->terminating);
  const auto [entry, is_new] = shape_ids_.try_emplace(key, static_cast<ShapeId>(shapes_.size()));
  if (is_new) {
    // The shape keeps this pod alive, and with it everything that the key points to.
    const PodSpec& spec = *pod->spec;
    Shape& added = shapes_.emplace_back(Shape{
        pod, resources_.footprint(spec, snapshot_.version),
        spec.host_ports(snapshot_.version.has(Feature::sidecar_host_ports)), snapshot_.profile_for(spec)});
    added.holds_on_node = !added.ports.empty() || !spec.disks.empty() || !spec.migrated_disks.empty();
    const std::size_t terms_before = counters_.term_count();
    counters_.add_shape(*pod);
    // Existing filters and scores do not know of a new affinity term, so they must be rebuilt.
    if (counters_.term_count() != terms_before) ++layout_;
  }
  return entry->second;
}

PodId Cluster::add_pod(PodPtr pod) {
  const Pod& added = *pod;
  const ShapeId shape = shape_of(pod);
  const PodId id =
      pods_.add({std::move(pod), shape, added.priority(), std::nullopt, volumes_.resolve(added)});
  shapes_[index_of(shape)].pods.push_back(id);
  if (!added.spec->device_claims.empty()) device_claims_[id] = devices_.resolve(added);
  journal_.emplace_back(PodAdded{});
  if (added.node_name.empty() && !added.status.nominated_node.empty() && !added.spec->gated) {
    nominate(id, nodes_.find(added.status.nominated_node));
  }
  return id;
}

void Cluster::bind(PodId pod, NodeId node) {
  if (nominations_.contains(pod)) nominate(pod, std::nullopt);
  apply({pod, node, 1});
  journal_.emplace_back(Change{pod, node, 1});
  if (!device_claims_of(pod).empty()) allocate_claims(pod, node);
}

// A pod that is put back on its node gets the devices that it has in the input, if they are still free.
void Cluster::allocate_claims(PodId pod, NodeId node) {
  std::vector<DeviceClaimId> claims;
  for (const DeviceClaimId claim : device_claims_of(pod)) {
    const DeviceClaimState& state = devices_[claim];
    if (state.allocation || state.spec == nullptr) continue;
    if (state.observed && pods_[pod].pod->node_name == nodes_[node].name &&
        absl::c_none_of(state.observed->taken,
                        [&](const DeviceKey& device) { return devices_.is_in_use(device); })) {
      reallocate(claim, state.observed);
    } else if (missing_device_class(*state.spec, snapshot_.devices).empty()) {
      claims.push_back(claim);
    }
  }
  for (auto& [claim, allocation] : allocate_devices(devices_, claims, nodes_[node], node).allocations)
    reallocate(claim, std::move(allocation));
}

void Cluster::reallocate(DeviceClaimId claim, AllocationPtr allocation) {
  journal_.emplace_back(Reallocated{claim, devices_.reallocate(claim, std::move(allocation))});
}

void Cluster::unbind(PodId pod) {
  const Change change{pod, pods_[pod].node.value(), -1};
  apply(change);
  journal_.emplace_back(change);
  for (const DeviceClaimId claim : device_claims_of(pod)) {
    if (devices_[claim].users == 0 && !devices_[claim].is_held) reallocate(claim, nullptr);
  }
}

void Cluster::apply(const Change& change) {
  PodState& state = pods_[change.pod];
  const Shape& shared = shape(change.pod);
  resources_.charge(change.node, shared.footprint, change.sign);
  counters_.count(state.shape, change.node, change.sign);
  state.node = change.sign > 0 ? std::optional(change.node) : std::nullopt;
  Residents& residents = residents_[change.node];
  update_members(residents.all, change);
  if (shared.holds_on_node || !state.claims.empty()) update_members(residents.holders, change);
  for (const ClaimId claim : state.claims) volumes_.count_user(claim, change.sign);
  for (const DeviceClaimId claim : device_claims_of(change.pod)) devices_.count_user(claim, change.sign);
  auto bound = absl::c_lower_bound(bound_by_priority_, std::pair(state.priority, 0));
  if (bound == bound_by_priority_.end() || bound->first != state.priority)
    bound = bound_by_priority_.emplace(bound, state.priority, 0);
  bound->second += change.sign;
  recent_[revision_++ % kRememberedChanges] = change;
}

void Cluster::nominate(PodId pod, std::optional<NodeId> node) {
  const auto before = nominations_.find(pod);
  journal_.emplace_back(
      Nominated{pod, before != nominations_.end() ? std::optional(before->second) : std::nullopt});
  set_nomination(pod, node);
}

void Cluster::set_nomination(PodId pod, std::optional<NodeId> node) {
  if (node) {
    nominations_[pod] = *node;
  } else {
    nominations_.erase(pod);
  }
}

void Cluster::bind_claim(ClaimId claim, ClaimBinding binding) {
  journal_.emplace_back(
      ClaimBound{claim, std::make_unique<ClaimBinding>(volumes_.rebind(claim, std::move(binding)))});
  ++layout_;
}

// Sets the sign of a bind, and of the unbind that follows it, to 0, since undoing both would change nothing.
void Cluster::cancel_passing_binds(Checkpoint checkpoint) {
  IdVector<PodId, Change*> latest_bind;
  latest_bind.resize(pods_.size());
  for (Step& step : std::span(journal_).subspan(index_of(checkpoint))) {
    Change* change = std::get_if<Change>(&step);
    if (change == nullptr) continue;
    Change* bind = std::exchange(latest_bind[change->pod], change->sign > 0 ? change : nullptr);
    if (bind != nullptr) bind->sign = change->sign = 0;
  }
}

void Cluster::rollback(Checkpoint checkpoint) {
  if (journal_.size() > index_of(checkpoint) + pods_.size()) cancel_passing_binds(checkpoint);
  for (; journal_.size() > index_of(checkpoint); journal_.pop_back()) {
    std::visit([this](const auto& step) { undo(step); }, journal_.back());
  }
}

void Cluster::undo(const Change& step) {
  if (step.sign != 0) apply({step.pod, step.node, -step.sign});
}

void Cluster::undo(const NodeAdded& /*step*/) {
  nodes_.pop();
  residents_.pop_back();
  ++layout_;
}

void Cluster::undo(const NodeRemoved& step) {
  nodes_.set_present(step.node, true);
  ++layout_;
}

void Cluster::undo(const Retainted& step) {
  nodes_.retaint(step.node, step.before);
  ++layout_;
}

void Cluster::undo(const PodAdded& /*step*/) {
  shapes_[index_of(pods_.back().shape)].pods.pop_back();
  pods_.pop_back();
  if (const auto made = device_claims_.extract(static_cast<PodId>(pods_.size())))
    devices_.forget(made.mapped());
  ++layout_;  // The remembered changes may name the pod.
}

void Cluster::undo(const Nominated& step) { set_nomination(step.pod, step.before); }

void Cluster::undo(const ClaimBound& step) {
  volumes_.rebind(step.claim, *step.before);
  ++layout_;
}

void Cluster::undo(const Reallocated& step) { devices_.reallocate(step.claim, step.before); }

bool Cluster::has_bound_pod_below(std::int32_t priority) const {
  const auto lowest = absl::c_find_if(bound_by_priority_, [](const auto& each) { return each.second > 0; });
  return lowest != bound_by_priority_.end() && lowest->first < priority;
}

const std::vector<const DisruptionBudget*>& Cluster::budgets_of(PodId pod) const {
  struct Covering {
    std::vector<const DisruptionBudget*> budgets;
  };
  const auto find = [&] {
    if (!budgets_) {
      SelectorIndex<const DisruptionBudget*>& index = budgets_.emplace();
      for (const DisruptionBudget& budget : snapshot_.budgets) {
        if (budget.selector) index.add(*budget.selector, &budget);
      }
    }
    Covering covering;
    const Pod& example = *shape(pod).example;
    budgets_->for_each_candidate(*example.labels, [&](const DisruptionBudget* budget) {
      if (budget->covers(example)) covering.budgets.push_back(budget);
    });
    absl::c_sort(covering.budgets);
    return covering;
  };
  return shape(pod).memo.get<Covering>(find).budgets;
}

CounterSum Cluster::counter_sum_for(PodMatch match) {
  return counters_.counter_sum_for(std::move(match), [this](ShapeId shape, const auto& visit) {
    for (const PodId pod : shapes_[index_of(shape)].pods) {
      if (const std::optional<NodeId> node = pods_[pod].node) visit(*node);
    }
  });
}

Selector Cluster::peers_of(PodId pod) const {
  const Pod& incoming = this->pod(pod);
  Selector peers = incoming.controller_selector ? *incoming.controller_selector : Selector{};
  if (const auto services = services_by_namespace_.find(incoming.ns);
      services != services_by_namespace_.end()) {
    services->second.for_each_candidate(*incoming.labels, [&](const Service* service) {
      if (service->selector.matches(*incoming.labels)) peers.require_all(service->selector);
    });
  }
  return peers;
}

}  // namespace kubestow::schedule
