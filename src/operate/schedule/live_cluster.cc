#include "operate/schedule/live_cluster.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>

#include "capacity/subnets.h"
#include "kube/cluster_copy.h"
#include "workload/devices.h"
#include "workload/version_rules.h"

namespace kubestow::operate {
namespace {

constexpr Metric kEngineBuilds = {"engine_builds_total",
                                  "Times that the scheduler's indexes were built anew"};

// The fields of a pod whose change must reach the engine. Labels and specs are interned and immutable, so
// equal pointers mean equal values.
auto what_scheduling_reads(const Pod& pod) {
  return std::tuple(pod.labels.get(), pod.spec.get(), pod.node_name, pod.pinned_node, pod.terminating,
                    pod.status.finished(), pod.status.preempted, pod.status.started,
                    pod.status.nominated_node, pod.status.generated_claims);
}

// Applies an assumed binding to the storage objects of a rebuilt snapshot, which may not show the write yet.
void apply_assumed_binding(const std::string& ns, const std::string& node, const AssumedBinding& binding,
                           Storage& storage) {
  for (VolumeClaim& claim : storage.claims) {
    if (binding.volume.empty() && claim.name == binding.name && claim.ns == ns && claim.selected_node.empty())
      claim.selected_node = node;
  }
  for (Volume& volume : storage.volumes) {
    if (volume.name == binding.volume && volume.reserved_for.empty())
      volume.reserved_for = ns + "/" + binding.name;
  }
}

}  // namespace

// The scheduler's indexes and address ledger, with the snapshot that they refer to. The ClusterFork has no
// node groups, and is used only to make placement aware of IP addresses.
struct LiveCluster::Engine {
  Engine(Snapshot without_pods, network::AddressLedger addresses)
      : snapshot(std::move(without_pods)), fork(scheduler, no_groups, std::move(addresses)) {}

  Snapshot snapshot;
  schedule::Cluster cluster{snapshot};
  schedule::Scheduler scheduler{cluster, 0};
  capacity::Catalog no_groups;
  capacity::ClusterFork fork;
  // This is false once storage objects or PodDisruptionBudgets may be out of date.
  bool has_current_storage = true;
  // Bound pods that get no IP address. The ledger gives no address on their nodes, until a rebuild.
  absl::flat_hash_set<std::string> starved_pods;
  // Nodes that pods are bound to, but that the engine lacks. If one appears, a rebuild places those pods.
  absl::flat_hash_set<std::string> missing_nodes;
};

LiveCluster::LiveCluster(const InformerCache& cache, Metrics& metrics) : cache_(cache), metrics_(metrics) {}
LiveCluster::~LiveCluster() = default;

std::shared_ptr<Pod> LiveCluster::Tracked::as_assumed() const {
  if (reserved_node.empty() && !nominated_node && !preempted) return seen->pod;
  auto pod = std::make_shared<Pod>(*seen->pod);
  pod->node_name = node();
  pod->status.nominated_node = nominated_node.value_or(pod->status.nominated_node);
  if (preempted) pod->terminating = pod->status.preempted = true;
  return pod;
}

bool LiveCluster::apply(const InformerCache::Update& update) {
  // The engine never frees a pod or an entry of its undo log, so it is rebuilt once the log is large for the
  // size of the cluster.
  if (engine_ &&
      index_of(engine_->cluster.checkpoint()) > 6 * pods_.size() + 2 * engine_->snapshot.nodes.size() + 4096)
    engine_.reset();
  switch (update.affects) {
    case kube::Affects::pods:
      return apply_pod(update.key, update.now);
    case kube::Affects::nodes:
      return apply_node(update.key, update.now);
    case kube::Affects::storage:
    case kube::Affects::budgets:
      if (engine_) engine_->has_current_storage = false;
      if (update.kind == "ResourceClaim" &&
          (!update.now || absl::StrContains(update.now->text, "\"allocation\":")))
        assumed_allocations_.erase(update.key);
      return update.affects == kube::Affects::storage;
    case kube::Affects::network:
    case kube::Affects::scope:
      if (update.kind == "DaemonSet" && !update.key.ends_with("/aws-node")) return false;
      engine_.reset();
      return true;
    default:
      return false;
  }
}

bool LiveCluster::apply_pod(const std::string& key, const ObservedPtr& now) {
  Tracked& tracked = pods_[key];
  const auto closes_node = [](const ObservedPtr& pod) {
    return pod && !pod->fault.empty() && !pod->pod->node_name.empty();
  };
  // A starved pod that has got an address or is deleted no longer blocks its node. That mark, like the
  // closing of a node for an unreadable pod, is only computed by a rebuild.
  const bool is_no_longer_starved =
      engine_ && engine_->starved_pods.contains(key) && (!now || !now->pod->status.without_sandbox);
  if (is_no_longer_starved || closes_node(now) || closes_node(tracked.seen)) engine_.reset();
  if (!now || !tracked.seen || tracked.seen->uid != now->uid) {
    const bool was_known = tracked.seen != nullptr;
    withdraw(tracked);
    if (!now) return pods_.erase(key) > 0;
    enter(tracked = {now}, true);
    return was_known || !now->pod->node_name.empty();
  }
  const PodPtr before = tracked.as_assumed();
  tracked.seen = now;
  if (!now->pod->node_name.empty()) {
    tracked.reserved_node.clear();
    tracked.bindings.clear();
    tracked.nominated_node.reset();
  }
  if (what_scheduling_reads(*before) == what_scheduling_reads(*tracked.as_assumed()))
    return is_no_longer_starved;
  withdraw(tracked);
  enter(tracked, true);
  return true;
}

bool LiveCluster::apply_node(const std::string& name, const ObservedPtr& now) {
  if (!engine_) return true;
  schedule::Cluster& cluster = engine_->cluster;
  const std::optional<NodeId> id = cluster.nodes().find(name);
  if (!now || now->text.empty()) {
    if (!id) return false;
    if (!cluster.pods_on(*id).empty()) engine_->missing_nodes.insert(name);
    cluster.remove_node(*id);
    engine_->fork.addresses().release_node(index_of(*id));
    return true;
  }
  const std::shared_ptr<Node> node = cache_.loader().read_alone(now->text, kube::kClusterSource).nodes.at(0);
  // These fields of a node cannot be changed in place, so a difference in them forces a rebuild.
  const auto lasting_traits = [](const Node& each) {
    const auto first = [](const std::optional<Cidr>& block) { return block ? block->first : 0; };
    return std::tuple(each.labels, each.allocatable, first(each.address), first(each.pod_cidr),
                      each.network_annotations, each.network_plugin);
  };
  if (id && lasting_traits(cluster.nodes()[*id]) == lasting_traits(*node)) {
    auto changed = std::make_shared<Node>(cluster.nodes()[*id]);
    if (changed->taints == node->taints && changed->cordoned == node->cordoned) return false;
    changed->taints = node->taints;
    changed->cordoned = node->cordoned;
    cluster.retaint(*id, std::move(changed));
  } else if (id || engine_->missing_nodes.contains(name) || !engine_->snapshot.subnets.empty() ||
             !engine_->snapshot.network_plugins.empty()) {
    engine_.reset();
  } else {
    Warnings unused;
    engine_->fork.addresses().add_node(std::make_shared<const network::NodeNetwork>(
        network::describe_network(engine_->snapshot, *node, unused)));
    cluster.add_node(node);
    engine_->has_current_storage = false;  // The new node lacks the volume limits of its CSINode.
  }
  return true;
}

// A pending pod that is not nominated affects no other pod, so it is left out until id_of() asks for it.
void LiveCluster::enter(Tracked& tracked, bool needs_address) {
  tracked.id.reset();
  if (!engine_) return;
  const PodPtr pod = tracked.as_assumed();
  schedule::Cluster& cluster = engine_->cluster;
  if (pod->status.finished()) return;
  if (pod->node_name.empty()) {
    if (!pod->status.nominated_node.empty() && !pod->terminating) id_of(tracked.seen->key);
  } else if (const std::optional<NodeId> node = cluster.nodes().find(pod->node_name)) {
    cluster.bind(tracked.id.emplace(cluster.add_pod(pod)), *node);
    tracked.has_address =
        !needs_address || engine_->fork.addresses().start_pod(
                              index_of(*node), network::address_need(*pod->spec)) == network::Shortage::none;
  } else {
    engine_->missing_nodes.insert(pod->node_name);
  }
}

void LiveCluster::withdraw(Tracked& tracked) {
  const std::optional<PodId> id = std::exchange(tracked.id, std::nullopt);
  if (!engine_ || !id) return;
  schedule::Cluster& cluster = engine_->cluster;
  if (cluster.nominations().contains(*id)) cluster.nominate(*id, std::nullopt);
  if (!tracked.bindings.empty()) engine_->has_current_storage = false;
  const std::optional<NodeId> node = cluster.state(*id).node;
  if (!node) return;
  if (tracked.has_address)
    engine_->fork.addresses().stop_pod(index_of(*node), network::address_need(*cluster.pod(*id).spec));
  cluster.unbind(*id);
}

void LiveCluster::build() {
  metrics_.count(kEngineBuilds);
  ++builds_;
  engine_.reset();
  manifest::Loader loader = cache_.loader();
  cache_.load_into(loader, [](const kube::ApiKind& kind) {
    return kind.affects != kube::Affects::none && kind.affects != kube::Affects::controllers;
  });
  Snapshot snapshot = loader.finish();
  snapshot.devices.keeps_allocations = true;
  for (const auto& [key, allocation] : assumed_allocations_) {
    if (const auto claim = snapshot.devices.claims.find(key);
        claim != snapshot.devices.claims.end() && !claim->second.allocation)
      claim->second.allocation = allocation;
  }
  workload::apply_version(snapshot);
  workload::settle_devices(snapshot);
  // A subnet's reported count of free addresses does not reflect the pods that have no address yet. The
  // ledger therefore starts from the other pods, and enter() charges the rest afterwards.
  const auto is_started = [](const Tracked& tracked) {
    const Pod& pod = *tracked.seen->pod;
    return !pod.node_name.empty() && !pod.status.without_sandbox && !pod.status.finished();
  };
  for (auto& [key, tracked] : pods_) {
    tracked.id.reset();
    if (is_started(tracked)) snapshot.pods.push_back(tracked.seen->pod);
    if (!tracked.seen->fault.empty() && !tracked.seen->pod->status.finished())
      close_node(snapshot, tracked.node());
    for (const AssumedBinding& binding : tracked.bindings)
      apply_assumed_binding(tracked.seen->pod->ns, tracked.node(), binding, snapshot.storage);
  }
  Warnings unused;
  network::AddressLedger addresses(snapshot, unused);
  for (std::size_t node = 0; node < addresses.node_count(); ++node) {
    if (addresses.is_exhausted(node)) addresses.forget_warm_pool(node);
  }
  snapshot.pods.clear();
  engine_ = std::make_unique<Engine>(std::move(snapshot), std::move(addresses));
  for (auto& [key, tracked] : pods_) enter(tracked, !is_started(tracked));
  for (const capacity::Outcome::Starved& starved :
       capacity::find_starved_pods(engine_->cluster, engine_->fork.addresses(), unused))
    engine_->starved_pods.insert(engine_->cluster.pod(starved.pod).full_name());
}

capacity::ClusterFork& LiveCluster::engine(bool with_current_storage) {
  if (!engine_ || (with_current_storage && !engine_->has_current_storage)) build();
  return engine_->fork;
}

PodId LiveCluster::id_of(const std::string& key) {
  Tracked& tracked = pods_.at(key);
  if (tracked.id) return *tracked.id;
  auto pod = std::make_shared<Pod>(*tracked.as_assumed());
  if (const ObservedPtr owner = cache_.find(pod->owner.kind, pod->ns + "/" + pod->owner.name))
    pod->controller_selector = owner->selector;
  // A claim counts only once it exists in the cluster, so none is assumed from a template.
  for (ClaimUse& use : pod->claims) use.created_from = nullptr;
  return tracked.id.emplace(engine_->cluster.add_pod(std::move(pod)));
}

std::vector<AssumedBinding> LiveCluster::reserve(const std::string& key, NodeId node) {
  const PodId id = id_of(key);
  Tracked& tracked = pods_.at(key);
  const schedule::Cluster& cluster = engine_->cluster;
  std::vector<ClaimId> waiting;
  for (const ClaimId claim : cluster.state(id).claims) {
    const schedule::ClaimState& state = cluster.volumes()[claim];
    if (state.claim.bind_completed) continue;
    waiting.push_back(claim);
    tracked.bindings.push_back({state.claim.name});
  }
  tracked.has_address = engine_->fork.place(id, node) == network::Shortage::none;
  tracked.reserved_node = cluster.nodes()[node].name;
  for (std::size_t index = 0; index < waiting.size(); ++index) {
    if (const Volume* volume = cluster.volumes()[waiting[index]].binding.volume)
      tracked.bindings[index].volume = volume->name;
  }
  return tracked.bindings;
}

std::vector<AssumedAllocation> LiveCluster::assume_allocations(const std::string& key) {
  std::vector<AssumedAllocation> all;
  const schedule::Cluster& cluster = engine_->cluster;
  for (const schedule::DeviceClaimId claim : cluster.device_claims_of(id_of(key))) {
    const schedule::DeviceClaimState& state = cluster.devices()[claim];
    if (!state.allocation) continue;
    if (!state.observed) assumed_allocations_[state.name] = state.allocation->status;
    AssumedAllocation& assumed = all.emplace_back(AssumedAllocation{
        state.name, state.allocation->status, {}, assumed_allocations_.contains(state.name)});
    for (const DeviceRequest& request : state.spec->requests) {
      for (const DeviceChoice& choice : request.choices)
        assumed.classes.set(choice.name, choice.device_class);
    }
  }
  return all;
}

void LiveCluster::forget_allocation(const std::string& claim) {
  assumed_allocations_.erase(claim);
  if (engine_) engine_->has_current_storage = false;
}

void LiveCluster::change(const std::string& key, const std::function<void(Tracked&)>& edit) {
  const auto found = pods_.find(key);
  if (found == pods_.end()) return;
  withdraw(found->second);
  edit(found->second);
  enter(found->second, true);
}

void LiveCluster::nominate(const std::string& key, const std::string& node) {
  change(key, [&](Tracked& tracked) { tracked.nominated_node = node; });
}

void LiveCluster::release(const std::string& key) {
  change(key, [](Tracked& tracked) {
    tracked.reserved_node.clear();
    tracked.bindings.clear();
  });
}

void LiveCluster::set_preempted(const std::string& key, const std::string& uid, bool preempted) {
  change(key, [&](Tracked& tracked) { tracked.preempted = preempted && tracked.seen->uid == uid; });
}

Json LiveCluster::state() {
  const schedule::Cluster& cluster = engine(false).cluster();
  std::map<std::string, Json> nodes;
  cluster.nodes().present().for_each([&](NodeId node) {
    std::vector<std::string> pods;
    for (const PodId pod : cluster.pods_on(node)) pods.push_back(cluster.pod(pod).full_name());
    absl::c_sort(pods);
    Json taints = Json::array();
    for (const Taint& taint : cluster.nodes()[node].taints) taints.push_back(taint.key);
    nodes[cluster.nodes()[node].name] = {{"pods", pods},
                                         {"taints", taints},
                                         {"cordoned", cluster.nodes()[node].cordoned},
                                         {"milliCpu", cluster.resources().requested(ResourceId::cpu)[node]},
                                         {"memory", cluster.resources().requested(ResourceId::memory)[node]}};
  });
  return nodes;
}

}  // namespace kubestow::operate
