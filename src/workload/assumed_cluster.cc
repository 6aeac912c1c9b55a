#include "workload/assumed_cluster.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <set>

#include "model/limits.h"
#include "model/requests.h"

namespace kubestow::workload {
namespace {

bool is_zone_key(const std::string& key) { return key.ends_with("zone"); }

// Returns candidate values for a label that must meet this requirement. The caller tests each one.
std::vector<std::string> witnesses(const Requirement& requirement) {
  std::int32_t bound = 0;
  if (requirement.op == Operator::in) return requirement.values;
  if (requirement.op == Operator::exists) return {"true"};
  if (requirement.op == Operator::does_not_exist || !absl::SimpleAtoi(requirement.values.front(), &bound)) {
    return {"other"};
  }
  return {std::to_string(std::int64_t{bound} + (requirement.op == Operator::less_than ? -1 : 1))};
}

// Returns node labels that meet every requirement. The result is empty if none are found, as when the
// requirements contradict each other.
std::optional<Labels> satisfy(const Selector& wanted) {
  Labels labels = {{std::string(label::kOs), "linux"}, {std::string(label::kArch), "amd64"}};
  for (const Requirement& requirement : wanted.requirements) {
    const auto acceptable = [&](const std::string* value) {
      return absl::c_all_of(wanted.requirements, [&](const Requirement& other) {
        return other.key != requirement.key || other.accepts(value);
      });
    };
    if (acceptable(labels.find(requirement.key))) continue;
    for (const std::string& value : witnesses(requirement)) {
      if (!acceptable(&value)) continue;
      labels.set(requirement.key, value);
      break;
    }
  }
  return wanted.matches(labels) ? std::optional(labels) : std::nullopt;
}

// The labels, names and capacity that the input's pods need from the assumed nodes.
struct Demands {
  // One selector for each pool of like nodes. Selectors that contradict each other need separate pools.
  std::vector<Selector> pools;
  std::set<std::string> zones;
  std::set<std::string> node_names;
  std::set<std::string> topology_keys = {std::string(label::kHostname), std::string(label::kZone)};
  ResourceList total_requests;
  std::int64_t pods = 0;
  std::int64_t largest_workload = 1;  // the most pods of one workload, including its surge

  // Records the zones and node names that the term asks for, and merges its other requirements into the first
  // pool that they do not contradict.
  void add_term(const NodeSelectorTerm& term) {
    Selector for_pool;
    for (const Requirement& requirement : term.labels.requirements) {
      const bool zonal = is_zone_key(requirement.key);
      if (!zonal && requirement.key != label::kHostname) {
        for_pool.requirements.push_back(requirement);
        continue;
      }
      topology_keys.insert(requirement.key);
      if (requirement.op == Operator::in)
        (zonal ? zones : node_names).insert(requirement.values.begin(), requirement.values.end());
    }
    for (const Requirement& requirement : term.name) {
      if (requirement.op == Operator::in) node_names.insert(requirement.values.front());
    }
    for (Selector& pool : pools) {
      Selector merged = pool;
      merged.require_all(for_pool);
      if (!satisfy(merged)) continue;
      pool = std::move(merged);
      return;
    }
    if (satisfy(for_pool)) pools.push_back(std::move(for_pool));
  }

  void add_selector(const std::optional<NodeSelector>& selector) {
    if (!selector) return;
    for (const NodeSelectorTerm& term : selector->terms) add_term(term);
  }

  void add_rules(const PodSpec& spec) {
    add_selector(spec.required_nodes());
    for (const SpreadConstraint& constraint : spec.spread) topology_keys.insert(constraint.topology_key);
    for (const AffinityTerm& term : spec.affinity) topology_keys.insert(term.topology_key);
  }
};

Demands collect_demands(const Snapshot& snapshot) {
  const ResourceList kScoredWithoutRequests = {{"cpu", Quantity::thousandths(100)},
                                               {"memory", Quantity::units(200 * kMebibyte)}};
  Demands demands;
  demands.pools.emplace_back();
  absl::flat_hash_set<const PodSpec*> seen;
  const auto add_pod = [&](const Pod& pod) {
    if (seen.insert(pod.spec.get()).second) demands.add_rules(*pod.spec);
    if (!pod.pinned_node.empty()) demands.node_names.insert(pod.pinned_node);
    if (!pod.node_name.empty()) demands.node_names.insert(pod.node_name);
    add_to(demands.total_requests, pod_requests(*pod.spec));
    add_to(demands.total_requests, kScoredWithoutRequests);
    ++demands.pods;
  };
  for (const auto& pod : snapshot.pods) add_pod(*pod);
  for (const DaemonTemplate& daemon : snapshot.daemons) {
    add_pod(daemon.prototype);
    demands.add_selector(daemon.nodes);
  }
  return demands;
}

// Adds the demands of each workload at the largest size at which it may be tried, such as its
// HorizontalPodAutoscaler's maximum. The snapshot has no pods for that size.
void add_largest_sizes(const Snapshot& snapshot, const AssumedClusterOptions& options, Demands& demands) {
  std::map<std::string, int> maximums;
  for (const Hpa& autoscaler : snapshot.hpas) maximums[autoscaler.workload] = autoscaler.max_replicas;
  for (const Workload& workload : snapshot.workloads) {
    std::int64_t size = 0;
    for (const PodSet& set : workload.sets) {
      const int replicas = std::max({set.wanted(), maximums[workload.full_name()], options.replicas});
      size += replicas + set.update.max_surge.rounded_up(replicas);
      if (replicas == set.wanted()) continue;
      demands.add_rules(set.pod.spec);
      demands.pods += replicas;
      ResourceList requests = pod_requests(set.pod.spec);
      for (int covered = 1; covered < replicas; covered *= 2) add_to(requests, ResourceList(requests));
      add_to(demands.total_requests, requests);
    }
    demands.largest_workload = std::max(demands.largest_workload, size);
  }
}

int nodes_needed_per_zone(const Demands& demands, int zones) {
  // A workload that selects one zone must fit there.
  const std::int64_t nodes = demands.largest_workload / (demands.zones.empty() ? zones : 1) + 1;
  return static_cast<int>(std::min<std::int64_t>(nodes, limit::kAssumedNodes));
}

std::shared_ptr<Node> make_node(const std::string& name, const std::string& zone, const Selector& pool,
                                const Demands& demands) {
  auto node = std::make_shared<Node>();
  node->name = name;
  node->labels = satisfy(pool).value_or(Labels{});
  for (const std::string& key : demands.topology_keys) {
    if (absl::c_any_of(pool.requirements, [&](const Requirement& r) { return r.key == key; })) continue;
    const std::string& finer_than_region = is_zone_key(key) ? zone : name;
    node->labels.set_if_absent(key, key.ends_with("region") ? "region-1" : finer_than_region);
  }
  node->allocatable = {{"cpu", Quantity::units(64)}, {"memory", Quantity::units(256 * kGibibyte)}};
  // Each node gets at least 128 times the total requests, so that the placement of other pods hardly moves
  // its score.
  ResourceList ample = demands.total_requests;
  for (int doubling = 0; doubling < 7; ++doubling) add_to(ample, ResourceList(ample));
  raise_to(node->allocatable, ample);
  node->allocatable.set("pods", Quantity::units(std::max<std::int64_t>(110, 8 * demands.pods)));
  return node;
}

}  // namespace

void assume_cluster(Snapshot& snapshot, const AssumedClusterOptions& options) {
  Demands demands = collect_demands(snapshot);
  add_largest_sizes(snapshot, options, demands);
  const int per_zone = options.nodes_per_zone.value_or(nodes_needed_per_zone(demands, options.zones));
  for (char letter = 'a'; std::ssize(demands.zones) < options.zones; ++letter) {
    demands.zones.insert(fmt::format("zone-{}", letter));
  }
  if (std::ssize(demands.zones) * std::ssize(demands.pools) * per_zone > limit::kAssumedNodes) {
    throw InputError(
        fmt::format("the assumed cluster would have more than {} nodes; give Nodes, NodeGroups or a "
                    "smaller --nodes-per-zone",
                    limit::kAssumedNodes));
  }
  const std::vector<std::string> zones(demands.zones.begin(), demands.zones.end());
  for (const std::string& zone : zones) {
    int number = 0;
    for (const Selector& pool : demands.pools) {
      for (int index = 0; index < per_zone; ++index) {
        const std::string name = fmt::format("assumed-{}-{}", zone, ++number);
        if (!demands.node_names.contains(name))
          snapshot.nodes.push_back(make_node(name, zone, pool, demands));
      }
    }
  }
  std::size_t turn = 0;
  for (const std::string& name : demands.node_names) {
    snapshot.nodes.push_back(make_node(name, zones[turn++ % zones.size()], demands.pools.front(), demands));
  }
  absl::c_sort(snapshot.nodes, [](const auto& a, const auto& b) { return a->name < b->name; });
  snapshot.storage.provisions_any_claim = true;
  if (options.is_asked_for) return;
  snapshot.warnings.add(
      {}, fmt::format("the input has no Node or NodeGroup, so a cluster is assumed: {} roomy nodes "
                      "in {} zones, which satisfy every node selector and provision any claim",
                      snapshot.nodes.size(), zones.size()));
}

}  // namespace kubestow::workload
