#include "operate/autoscale/decision.h"

#include <absl/algorithm/container.h>

#include "capacity/node_template.h"
#include "machines/platforms.h"
#include "operate/autoscale/karpenter_pods.h"

namespace kubestow::operate {
namespace {

// Returns the node's utilisation and the scale-down threshold that applies to it. Utilisation is the larger
// of the requested shares of CPU and memory or, on a node with GPUs, the requested share of the GPUs.
std::pair<double, double> utilization_and_threshold(schedule::Cluster& cluster, NodeId node,
                                                    const GroupOptions& options, bool ignores_static_pods) {
  const auto share = [&](ResourceId resource) {
    std::int64_t requested = cluster.resources().requested(resource)[node];
    std::int64_t allocatable = cluster.resources().allocatable(resource)[node];
    for (const PodId pod : cluster.pods_on(node)) {
      const Pod& each = cluster.pod(pod);
      if (!(options.ignores_daemons && each.is_daemon()) &&
          !(ignores_static_pods && each.owner.kind == "Node"))
        continue;
      requested -= cluster.shape(pod).footprint.request(resource);
      allocatable -= cluster.shape(pod).footprint.request(resource);
    }
    return static_cast<double>(requested) / static_cast<double>(std::max<std::int64_t>(allocatable, 1));
  };
  for (const auto& [name, amount] : cluster.nodes()[node].allocatable) {
    if (name.ends_with("/gpu") && Quantity() < amount)
      return {share(cluster.resources().id(name)), options.gpu_utilization_threshold};
  }
  return {std::max(share(ResourceId::cpu), share(ResourceId::memory)), options.utilization_threshold};
}

// Returns the nodes at or below their utilisation threshold whose removal is to be simulated, and fills in
// `utilization`. Simulating a node with pods costs milliseconds, so their number is limited and each scan
// takes different ones. The limit can only delay a removal. Nodes that were unneeded before are always
// included, so that their timers keep running.
std::vector<NodeId> removal_candidates(schedule::Cluster& cluster, const AutoscalerSnapshot& scan,
                                       const ScalingState& scaling, const AutoscaleSettings& settings,
                                       bool ignores_threshold, std::map<std::string, double>& utilization) {
  constexpr std::size_t kMostWithPods = 40;
  std::vector<std::pair<double, NodeId>> emptiest_first;
  for (const auto& [name, member] : scan.members) {
    const std::optional<NodeId> node = cluster.nodes().find(name);
    const GroupStatus& group = *member.group;
    if (!node || member.instance.is_protected || machines::is_karpenter_node(*member.node) ||
        group.missing() < 0 || group.is_rolling_out || group.desired <= group.min_size ||
        (!member.node->ready && !settings.removes_unready))
      continue;
    const auto [share, threshold] =
        utilization_and_threshold(cluster, *node, group.settings, settings.ignores_static_pods);
    if (scaling.outgoing.empty() ? share > threshold && !ignores_threshold : !scaling.outgoing.contains(name))
      continue;
    utilization[name] = share;
    emptiest_first.emplace_back(share, *node);
  }
  absl::c_sort(emptiest_first);
  std::vector<NodeId> candidates;
  schedule::NodeSet taken;
  for (const auto* names : {&scaling.draining, &scaling.unneeded}) {
    for (const std::string& name : *names) {
      if (utilization.contains(name))
        taken.insert(candidates.emplace_back(cluster.nodes().find(name).value()));
    }
  }
  const auto is_empty = [&](NodeId node) {
    return absl::c_all_of(cluster.pods_on(node),
                          [&](PodId pod) { return workload::goes_with_node(cluster.pod(pod)); });
  };
  const std::size_t room =
      kMostWithPods -
      std::min<std::size_t>(kMostWithPods, absl::c_count_if(candidates, std::not_fn(is_empty)));
  std::vector<NodeId> with_pods;
  for (const auto& [share, node] : emptiest_first) {
    if (!taken.contains(node)) (is_empty(node) ? candidates : with_pods).push_back(node);
  }
  const std::size_t first = with_pods.size() > room ? scaling.round * room : 0;
  for (std::size_t index = 0; index < std::min(room, with_pods.size()); ++index)
    candidates.push_back(with_pods[(first + index) % with_pods.size()]);
  return candidates;
}

std::vector<std::string> groups_that_span_zones(const capacity::Catalog& catalog,
                                                const AutoscalerSnapshot& scan) {
  std::map<std::string, std::set<std::string>> zones;
  for (const capacity::Offering& offering : catalog.offerings)
    zones[catalog.groups[offering.group].name].insert(offering.zone);
  std::vector<std::string> names;
  for (const auto& [name, group] : scan.groups) {
    if (group.picks_zone && zones[name].size() > 1) names.push_back(name);
  }
  return names;
}

// Takes the evicted pods off the nodes that are being drained. Their replacements may have to wait until they
// have ended, as under anti-affinity, and must not cause a scale-up meanwhile.
void end_evicted_pods(const std::vector<std::string>& draining, schedule::Cluster& cluster) {
  for (const std::string& name : draining) {
    const std::optional<NodeId> node = cluster.nodes().find(name);
    for (const PodId pod : node ? cluster.pods_on(*node) : std::vector<PodId>{}) {
      if (cluster.pod(pod).terminating) cluster.unbind(pod);
    }
  }
}

// Adds --cores-total, --memory-total and --gpu-total to the catalog.
void add_total_limits(capacity::Catalog& catalog, const Snapshot& snapshot,
                      const AutoscaleSettings& settings) {
  const auto limit = [](const std::string& name, const char* resource, TotalBounds bounds,
                        std::int64_t unit) {
    return capacity::CapacityLimit{name, resource, bounds.least * unit, bounds.most * unit};
  };
  if (settings.cores) catalog.add_limit(limit("--cores-total", "cpu", *settings.cores, 1000), snapshot);
  if (settings.memory_gib)
    catalog.add_limit(limit("--memory-total", "memory", *settings.memory_gib, kGibibyte), snapshot);
  for (const auto& [type, bounds] : settings.gpus) {
    capacity::CapacityLimit gpus = limit("--gpu-total for " + type, "nvidia.com/gpu", bounds, 1);
    gpus.nodes = {};
    for (const std::string_view key : machines::kGpuTypeLabels)
      gpus.nodes.terms.push_back({Selector::of({{std::string(key), type}})});
    catalog.add_limit(std::move(gpus), snapshot);
  }
}

}  // namespace

ScalingDecision decide(const AutoscalerSnapshot& scan, const ScalingState& scaling,
                       const AutoscaleSettings& settings) {
  ScalingDecision decision;
  const Snapshot& snapshot = scan.snapshot;
  schedule::Cluster cluster(snapshot);
  schedule::Scheduler scheduler(cluster, 0);
  capacity::Catalog catalog = capacity::make_catalog(snapshot, decision.warnings,
                                                     {.bad_group_fails = false, .only_node_groups = true});
  for (capacity::Offering& offering : catalog.offerings) {
    std::erase_if(offering.prototype.taints, [&](const Taint& taint) {
      return is_startup_taint(taint, settings) || absl::c_linear_search(settings.status_taints, taint.key);
    });
  }
  const capacity::GroupStates& states = scaling.states;
  capacity::apply_headroom(catalog, states);
  add_total_limits(catalog, snapshot, settings);
  for (capacity::Group& group : catalog.groups) {
    if (scaling.priorities.contains(group.name)) group.priority = scaling.priorities.at(group.name);
  }
  decision.spanning_groups = groups_that_span_zones(catalog, scan);
  capacity::ClusterFork fork(scheduler, catalog, network::AddressLedger(snapshot, decision.warnings));
  for (network::SubnetIndex index = 0; index < snapshot.subnets.size(); ++index)
    decision.subnets.push_back(
        {snapshot.subnets[index].name, snapshot.subnets[index].zone, fork.addresses().available(index)});

  capacity::Outcome outcome;
  outcome.pending = schedule::enqueue_pending_pods(cluster);
  end_evicted_pods(scaling.draining, cluster);
  decision.recovery = advise::plan_address_recovery(fork, scan.now);
  leave_pods_to_karpenter(scheduler, outcome.pending);
  outcome.pending.insert(outcome.pending.end(), decision.recovery.stranded.begin(),
                         decision.recovery.stranded.end());

  capacity::add_upcoming_nodes(fork, states);
  const std::size_t upcoming = fork.added().size();
  for (const auto& [name, count] : scaling.below_minimum)
    capacity::add_upcoming_nodes(
        fork, {{name, {.upcoming_zones = std::vector<std::string>(static_cast<std::size_t>(count))}}});
  for (const capacity::ClusterFork::Added& added : std::span(fork.added()).subspan(upcoming))
    decision.for_minimum.push_back(capacity::new_node_of(fork, added));

  const bool is_needed = !scan.unschedulable.empty() || !decision.recovery.stranded.empty();
  if (is_needed && !scaling.may_scale_up) return decision;
  if (is_needed) decision.up = capacity::plan_scale_up(fork, outcome.pending, states, scaling.most_new_nodes);
  if (!settings.scales_down || !fork.added().empty() || !decision.up.nodes.empty()) return decision;

  // A pod that has no IP address and nowhere else to go still keeps its node from being removed.
  for (const PodId pod : decision.recovery.stranded) {
    std::erase(outcome.pending, pod);
    cluster.bind(pod, cluster.nodes().find(cluster.pod(pod).node_name).value());
    outcome.starved.push_back({pod, network::Shortage::in_subnet});
  }
  capacity::schedule_pending(fork, outcome, schedule::Preempt::no);
  capacity::ScaleDownOptions options{
      .candidates = removal_candidates(cluster, scan, scaling, settings, false, decision.utilization),
      .rules = settings.rules,
      .cordons = settings.cordons,
      .sets_deletion_taint = true,
      .spared_workloads = scaling.spared_workloads};
  options.rules.system_pods_since = scan.now - settings.system_pod_patience.count();
  decision.down = capacity::scale_down(fork, outcome, options);
  if (!scaling.may_replace || !decision.down->removed.empty() || !outcome.pending.empty()) return decision;

  std::map<std::string, double> utilization;
  options.candidates = removal_candidates(cluster, scan, scaling, settings, true, utilization);
  options.may_replace = options.stops_after_one_step = options.must_replace = true;
  const capacity::ScaleDown exchange = capacity::scale_down(fork, outcome, options);
  if (exchange.steps.empty() || std::ssize(exchange.steps[0].added) > scaling.most_new_nodes) return decision;
  decision.cheaper = exchange.steps[0].added;
  for (const capacity::RemovedNode& removed : exchange.removed) decision.outgoing.insert(removed.node->name);
  return decision;
}

}  // namespace kubestow::operate
