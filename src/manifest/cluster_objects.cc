#include "manifest/cluster_objects.h"

#include <absl/strings/numbers.h>

#include <absl/container/flat_hash_map.h>

#include "manifest/network.h"
#include "model/limits.h"
#include "network/plugins.h"

namespace kubestow::manifest {
namespace {

constexpr std::string_view kDelayDeletionPrefix = "delay-deletion.cluster-autoscaler.kubernetes.io/";

double read_hourly_cost(Value value) {
  constexpr double kDearest = 1e6;
  const double cost = value.real().value_or(-1);
  if (!(cost >= 0 && cost <= kDearest)) value.fail_expecting("a number from 0 to 1000000");
  return cost;
}

}  // namespace

bool is_open_ended_node_annotation(std::string_view key) {
  return key.starts_with(kDelayDeletionPrefix) || may_name_eni_config(key);
}

Node read_node(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value status = object["status"];
  Node node;
  node.name = metadata.name;
  node.source = metadata.source;
  node.labels = read_labels(object["metadata"]["labels"]);
  node.taints = read_taints(object["spec"]["taints"], warnings);
  node.cordoned = object["spec"]["unschedulable"].boolean();
  const Value annotations = object["metadata"]["annotations"];
  for (const Value annotation : annotations.fields()) {
    if (may_name_eni_config(annotation.key()))
      node.network_annotations.set(annotation.key(), annotation.string());
    node.delays_deletion = node.delays_deletion || annotation.key().starts_with(kDelayDeletionPrefix);
  }
  node.scale_down_disabled =
      annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"].text() == "true";
  node.do_not_disrupt = annotations["karpenter.sh/do-not-disrupt"].text() == "true";
  node.deleting = metadata.deleting;
  node.lacks_restart_of_all_containers =
      std::ranges::count(status["declaredFeatures"].strings(), "RestartAllContainersOnContainerExits") == 0;
  node.provider_id = object["spec"]["providerID"].string();
  node.created = node.ready_changed = metadata.created.value_or(0);
  if (const std::optional<Value> ready = find_condition(status, "Ready")) {
    node.ready = (*ready)["status"].scalar() == "True";
    node.ready_changed = read_time((*ready)["lastTransitionTime"]).value_or(node.created);
    node.heartbeat = read_time((*ready)["lastHeartbeatTime"]).value_or(0);
  }
  if (const std::optional<Value> network = find_condition(status, "NetworkUnavailable"))
    node.network_plugin = network::plugin_of_condition((*network)["reason"].text());
  // A dual-stack node has an IPv6 block and address as well, which never run out.
  node.pod_cidr = Cidr::parse(object["spec"]["podCIDR"].string());
  for (const Value block : object["spec"]["podCIDRs"].items()) {
    if (!node.pod_cidr) node.pod_cidr = Cidr::parse(block.string());
  }
  for (const Value address : status["addresses"].items()) {
    if (!node.address && address["type"].text() == "InternalIP")
      node.address = Cidr::parse(address["address"].string());
  }
  node.allocatable = read_resources(status["allocatable"]);
  node.capacity = read_resources(status["capacity"]);
  if (node.allocatable.empty()) node.allocatable = node.capacity;
  for (const Value image : status["images"].items()) {
    const std::int64_t bytes = image["sizeBytes"].big_integer().value_or(0);
    for (const Value name : image["names"].items()) node.images.push_back({name.string(), bytes});
  }
  return node;
}

NodeGroup read_node_group(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value spec = object["spec"];
  spec.warn_of_unknown_fields({"zones", "subnets", "instanceType", "allocatable", "hourlyCost", "minSize",
                               "maxSize", "labels", "taints"},
                              warnings);
  NodeGroup group;
  group.name = metadata.name;
  group.source = metadata.source;
  group.zones = spec["zones"].strings();
  group.subnets = spec["subnets"].strings();
  group.instance_type = spec["instanceType"].string();
  group.allocatable = read_resources(spec["allocatable"]);
  if (spec["hourlyCost"]) group.hourly_cost = read_hourly_cost(spec["hourlyCost"]);
  group.min_size = spec["minSize"].integer().value_or(0);
  group.max_size = spec["maxSize"].integer(group.min_size);
  group.labels = read_labels(spec["labels"]);
  if (spec["taints"]) group.taints = read_taints(spec["taints"], warnings);
  group.is_from_provider = static_cast<bool>(object["status"]["providerIDs"]);
  group.mixes_types = object["status"]["mixesTypes"].boolean();
  group.provider_ids = object["status"]["providerIDs"].strings();
  group.estimated_allocatable = read_resources(object["status"]["estimatedAllocatable"]);
  for (const Value limit : object["status"]["estimatedVolumeLimits"].fields())
    group.estimated_volume_limits.set(limit.key(), limit.required_integer(0));
  return group;
}

std::vector<DeclaredPrice> read_price_list(Value object, Warnings& warnings) {
  object["spec"].warn_of_unknown_fields({"prices"}, warnings);
  const Value prices = object["spec"]["prices"];
  if (!prices) prices.fail_expecting("a list of prices");
  return prices.map_items([&](Value item) {
    item.warn_of_unknown_fields({"instanceType", "capacityType", "zone", "hourlyCost"}, warnings);
    const auto capacity_type = item["capacityType"].choice<std::string_view>(
        {{"", kOnDemand}, {kOnDemand, kOnDemand}, {kSpot, kSpot}, {kReserved, kReserved}});
    return DeclaredPrice{item["instanceType"].required_string(), std::string(capacity_type),
                         item["zone"].string(), read_hourly_cost(item["hourlyCost"])};
  });
}

void join_groups(Snapshot& snapshot) {
  absl::flat_hash_map<std::string, const NodeGroup*> group_of;
  for (const NodeGroup& group : snapshot.groups) {
    for (const std::string& id : group.provider_ids) group_of[id] = &group;
  }
  for (const auto& node : snapshot.nodes) {
    if (const auto group = group_of.find(node->provider_id); group != group_of.end())
      node->labels.set(label::kNodeGroup, group->second->name);
  }
}

DisruptionBudget read_budget(Value object, const Metadata& metadata, Warnings& warnings) {
  const Value spec = object["spec"];
  spec.warn_of_unknown_fields({"selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy"},
                              warnings);
  DisruptionBudget budget;
  budget.ns = metadata.ns;
  budget.name = metadata.name;
  budget.source = metadata.source;
  budget.selector = read_selector(spec["selector"], warnings);
  budget.min_available = read_count_or_percent(spec["minAvailable"]);
  budget.max_unavailable = read_count_or_percent(spec["maxUnavailable"]);
  if (budget.min_available && budget.max_unavailable) {
    spec["maxUnavailable"].reject("cannot be set together with minAvailable");
  }
  budget.disruptions_allowed = object["status"]["disruptionsAllowed"].integer();
  budget.desired_healthy = object["status"]["desiredHealthy"].integer();
  budget.limit_line = spec[budget.min_available ? "minAvailable" : "maxUnavailable"].line();
  budget.selector_line = spec["selector"].line();
  budget.always_evicts_unready = spec["unhealthyPodEvictionPolicy"].choice<bool>(
      {{"", false}, {"IfHealthyBudget", false}, {"AlwaysAllow", true}});
  for (const Value pod : object["status"]["disruptedPods"].fields())
    budget.disrupted_pods.emplace_back(pod.key());
  const std::optional<Value> allowed = find_condition(object["status"], "DisruptionAllowed");
  if (allowed && (*allowed)["reason"].text() == "SyncFailed") {
    budget.sync_failure = (*allowed)["message"].string();
    budget.disruptions_allowed = 0;
  }
  return budget;
}

std::pair<Hpa, std::string> read_scaled_object(Value object, const Metadata& metadata) {
  constexpr int kDefaultMaximum = 100;
  const Value spec = object["spec"];
  const Value target = spec["scaleTargetRef"];
  Hpa bounds{(target["kind"] ? target["kind"].string() : "Deployment") + "/" + metadata.ns + "/" +
                 target["name"].required_string(),
             std::max(1, spec["minReplicaCount"].replica_count().value_or(0))};
  bounds.max_replicas =
      std::max(bounds.min_replicas, spec["maxReplicaCount"].replica_count().value_or(kDefaultMaximum));
  if (const Value paused = object["metadata"]["annotations"]["autoscaling.keda.sh/paused-replicas"]) {
    if (!absl::SimpleAtoi(paused.string(), &bounds.min_replicas) || bounds.min_replicas < 0 ||
        bounds.min_replicas > limit::kReplicas)
      paused.fail_expecting("a number of replicas in quotes");
    bounds.max_replicas = bounds.min_replicas;
  }
  const Value name = spec["advanced"]["horizontalPodAutoscalerConfig"]["name"];
  return {bounds, name ? name.string() : "keda-hpa-" + metadata.name};
}

Hpa read_hpa(Value object, const Metadata& metadata) {
  const Value target = object["spec"]["scaleTargetRef"];
  const int least = object["spec"]["minReplicas"].replica_count().value_or(1);
  return {target["kind"].string() + "/" + metadata.ns + "/" + target["name"].string(), least,
          object["spec"]["maxReplicas"].replica_count(least).value_or(least)};
}

}  // namespace kubestow::manifest
