#include "operate/autoscale/autoscaler_snapshot.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include "capacity/node_template.h"
#include "machines/platforms.h"
#include "operate/autoscale/node_taints.h"
#include "workload/prepare.h"
#include "workload/starting_nodes.h"
#include "workload/unmodelled.h"

namespace kubestow::operate {
namespace {

// Returns `options` with the overrides from the group's tags or annotations.
GroupOptions options_of(const cloud::CloudGroup& group, GroupOptions options,
                        std::vector<std::string>& warnings) {
  const std::map<std::string, double*> shares = {
      {"scaledownutilizationthreshold", &options.utilization_threshold},
      {"scaledowngpuutilizationthreshold", &options.gpu_utilization_threshold}};
  std::chrono::seconds startup_time = options.startup_time.value_or(std::chrono::seconds(-1));
  const std::map<std::string, std::chrono::seconds*> times = {
      {"maxnodestartuptime", &startup_time},
      {"scaledownunneededtime", &options.unneeded_time},
      {"scaledownunreadytime", &options.unready_time},
      {"maxnodeprovisiontime", &options.provision_time}};
  for (const auto& [name, text] : group.options) {
    double share = 0;
    absl::Duration time;
    if (shares.contains(name) && absl::SimpleAtod(text, &share) && share >= 0 && share <= 1) {
      *shares.at(name) = share;
    } else if (times.contains(name) && absl::ParseDuration(text, &time) && time >= absl::ZeroDuration()) {
      *times.at(name) = absl::ToChronoSeconds(std::min(time, absl::Hours(24 * 365 * 100)));
    } else if (name != "ignoredaemonsetsutilization" || !absl::SimpleAtob(text, &options.ignores_daemons)) {
      warnings.push_back(fmt::format("{}: the option {}={} is not understood", group.name, name, text));
    }
  }
  if (startup_time.count() >= 0) options.startup_time = startup_time;
  return options;
}

// Builds a snapshot of the cluster whose only node groups are the provider's. A NodeGroup object with a
// group's name overrides its cost and allocatable resources, which the provider may not know.
Snapshot snapshot_with(const cloud::Inventory& inventory, const InformerCache& cache,
                       std::vector<std::string>& warnings) {
  manifest::Loader loader = cache.loader();
  cache.load_into(loader);
  for (const Json& object : inventory.objects(cache.keys("DaemonSet"))) {
    try {
      loader.load_text(manifest::json_text(object), cloud::kProviderSource);
    } catch (const InputError& error) {
      warnings.push_back(object["metadata"].value("name", "") + " is left alone: " + error.cause());
    }
  }
  Snapshot snapshot = cache.with_pods(loader);
  std::erase_if(snapshot.groups, [&](const NodeGroup& group) {
    return absl::c_none_of(inventory.groups,
                           [&](const cloud::CloudGroup& each) { return each.name == group.name; });
  });
  for (const NodeGroup& declared : cache.groups_and_subnets().groups) {
    for (NodeGroup& group : snapshot.groups) {
      if (group.name != declared.name) continue;
      group.hourly_cost = declared.hourly_cost;
      group.allocatable.override_with(declared.allocatable);
    }
  }
  return snapshot;
}

// Whether the node should have GPUs but reports none. A device plugin reports well after its node is ready.
bool awaits_its_gpus(const Node& node, const cloud::CloudGroup& group) {
  const auto promises_gpus = [](const auto& resource) {
    return machines::is_gpu(resource.key()) && resource.value() != "0";
  };
  const auto promised = group.estimated_allocatable.items();
  return machines::lacks_its_gpus(node) ||
         (!machines::has_gpus(node) &&
          (machines::is_of_gpu_type(node) || std::any_of(promised.begin(), promised.end(), promises_gpus)));
}

// Whether the Node is the instance's. Another cluster's Machine may name a node like one of ours. Some clouds
// write a provider ID in more than one way, so only its last part is compared.
bool is_same_machine(const Node& node, const cloud::Instance& instance) {
  const auto last_part = [](const std::string& id) { return id.substr(id.rfind('/') + 1); };
  return node.provider_id.empty() || instance.provider_id.empty() ||
         absl::EqualsIgnoreCase(last_part(node.provider_id), last_part(instance.provider_id));
}

bool takes_pods(const Node& node, const AutoscaleSettings& settings) {
  return node.ready &&
         absl::c_none_of(node.taints, [&](const Taint& taint) { return is_startup_taint(taint, settings); });
}

// Whether the node is within its startup time and is still expected to become usable.
bool is_starting(const Node& node, const GroupStatus& group, const AutoscaleSettings& settings,
                 std::int64_t now) {
  if (now >= node.created + group.settings.startup_time.value_or(group.settings.provision_time).count() ||
      node.has_taint(kUnreachableTaintKey) || node.has_taint(kDeletionTaintKey))
    return false;
  return !takes_pods(node, settings) || awaits_its_gpus(node, group);
}

// Matches instances to Nodes, fills in `members` and each group's lists, and removes the nodes that are
// starting or being terminated from the snapshot.
void classify_nodes(AutoscalerSnapshot& scan, const AutoscaleSettings& settings) {
  absl::flat_hash_map<std::string, std::shared_ptr<Node>> by_name;
  absl::flat_hash_map<std::string, std::shared_ptr<Node>> by_id;
  for (const auto& node : scan.snapshot.nodes) {
    by_name[node->name] = node;
    if (node->provider_id.empty()) {
      scan.newest_without_provider_id = std::max(scan.newest_without_provider_id.value_or(0), node->created);
    } else {
      by_id[node->provider_id] = node;
    }
  }
  scan.registered_nodes = static_cast<int>(by_name.size());
  for (auto& [name, group] : scan.groups) {
    for (const cloud::Instance& instance : group.instances) {
      const std::shared_ptr<Node> node =
          instance.node_name.empty() ? by_id[instance.provider_id] : by_name[instance.node_name];
      if (!node || !is_same_machine(*node, instance)) {
        if (!instance.is_leaving) group.unregistered.push_back(instance);
      } else if (instance.is_leaving) {
        by_name.erase(node->name);
      } else if (is_starting(*node, group, settings, scan.now)) {
        group.starting.emplace_back(instance).zone = node->zone();
        by_name.erase(node->name);
      } else {
        ++group.started;
        node->labels.set(label::kNodeGroup, name);
        scan.members[node->name] = {&group, instance, node};
      }
    }
  }
  // A Node outlives its instance for a moment, so one with the deletion taint and no instance is dropped too.
  std::erase_if(scan.snapshot.nodes, [&](const auto& node) {
    return !by_name.contains(node->name) ||
           (node->has_taint(kDeletionTaintKey) && !scan.members.contains(node->name));
  });
  scan.unready_nodes =
      static_cast<int>(absl::c_count_if(scan.snapshot.nodes, [](const auto& node) { return !node->ready; }));
}

void find_stalled_nodes(AutoscalerSnapshot& scan, const AutoscaleSettings& settings) {
  absl::flat_hash_map<std::string, const AutoscalerSnapshot::Member*> stalled;
  for (const auto& [name, member] : scan.members) {
    if (takes_pods(*member.node, settings) && !machines::lacks_its_gpus(*member.node)) continue;
    stalled[name] = &member;
    ++member.group->unready;
  }
  if (stalled.empty()) return;
  for (const auto& pod : scan.snapshot.pods) {
    if (!workload::goes_with_node(*pod) && !pod->status.finished()) stalled.erase(pod->node_name);
  }
  for (const auto& [name, member] : stalled) member->group->stalled.push_back(member->instance);
}

// Remembers a healthy node of each group, and gives a group that has none its remembered node.
void recall_nodes(AutoscalerSnapshot& scan, NodeMemory& memory) {
  std::map<std::string, std::shared_ptr<const Node>> live;
  for (const auto& [name, member] : scan.members) {
    if (capacity::is_healthy_example(*member.node)) live[member.group->name] = member.node;
  }
  NodeMemory before = std::exchange(memory, {});
  for (NodeGroup& group : scan.snapshot.groups) {
    const GroupStatus& described = scan.groups.at(group.name);
    const std::string description =
        manifest::json_text(described.spec) + manifest::json_text(described.estimated_allocatable);
    if (live.contains(group.name)) {
      memory[group.name] = {description, live[group.name]};
    } else if (group.is_from_provider && before[group.name].description == description) {
      group.remembered_node = (memory[group.name] = before[group.name]).node;
      const std::string zone = group.remembered_node->zone();
      if (group.subnets.empty() && group.zones.size() == 1 && !zone.empty()) group.zones = {zone};
    }
  }
}

// Returns whether the pod stays in the snapshot. An unschedulable pod is also added to `unschedulable` or
// `passed_over`, unless it is of a sort that never causes a scale-up or is within its scale-up delay.
bool classify_pod(const PodPtr& pod, workload::Unmodelled unmodelled, AutoscalerSnapshot& scan,
                  const AutoscaleSettings& settings) {
  const bool is_unmodelled = unmodelled.has_requirement();
  // A pod that is not modelled keeps its node, and is reported while it is pending, whatever its priority.
  const bool is_expendable = pod->priority() < settings.expendable_below && !is_unmodelled;
  if (!pod->node_name.empty()) return !is_expendable && !(pod->terminating && pod->status.preempted);
  if (!pod->active() || pod->is_daemon() || pod->spec->gated || is_expendable) return false;
  const std::int64_t created = pod->created.value_or(0);
  const std::int64_t delay = std::max<std::int64_t>(settings.new_pod_delay.count(), pod->scale_up_delay);
  if (delay > 0 && scan.now < created + delay) return false;
  if (is_unmodelled || unmodelled.scheduler) {
    if (pod->status.unschedulable)
      scan.passed_over.emplace_back(
          pod, is_unmodelled ? "it has a requirement that is not modelled" : "its scheduler is not modelled");
    return false;
  }
  scan.newest_pending = std::max(scan.newest_pending, created);
  if (pod->status.unschedulable) scan.unschedulable.push_back(pod);
  return true;
}

}  // namespace

bool is_startup_taint(const Taint& taint, const AutoscaleSettings& settings) {
  return workload::is_startup_taint(taint) || absl::c_linear_search(settings.startup_taints, taint.key) ||
         absl::c_any_of(settings.startup_taint_prefixes,
                        [&](const std::string& prefix) { return taint.key.starts_with(prefix); });
}

bool has_too_many_unready(int unready, int total, const AutoscaleSettings& settings) {
  return unready > settings.tolerated_unready && 100.0 * unready > settings.tolerated_unready_percent * total;
}

AutoscalerSnapshot::AutoscalerSnapshot(cloud::Inventory inventory, const InformerCache& cache,
                                       const AutoscaleSettings& settings, NodeMemory& memory,
                                       std::int64_t time)
    : now(time), warnings(std::move(inventory.warnings)) {
  snapshot = snapshot_with(inventory, cache, warnings);
  for (cloud::CloudGroup& group : inventory.groups) {
    if (absl::c_none_of(snapshot.groups, [&](const NodeGroup& each) { return each.name == group.name; }))
      continue;
    const GroupOptions options = options_of(group, settings.groups, warnings);
    const std::string name = group.name;
    groups[name] = {std::move(group), options};
  }
  classify_nodes(*this, settings);
  find_stalled_nodes(*this, settings);
  recall_nodes(*this, memory);
  std::erase_if(snapshot.pods, [&](const PodPtr& pod) {
    return !classify_pod(pod, workload::unmodelled(*pod, snapshot), *this, settings);
  });
  snapshot = workload::prepare_as_observed(std::move(snapshot));
}

}  // namespace kubestow::operate
