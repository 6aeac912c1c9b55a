#include "capacity/objective.h"

#include <absl/container/flat_hash_set.h>

#include <map>

namespace kubestow::capacity {
namespace {

// Sums the weights of the pod's preferred anti-affinity terms and soft spread constraints that are keyed by
// hostname and select the pod itself.
int weight_of_own_host(const Pod& pod) {
  constexpr int kWeightOfSoftSpread = 100;
  const auto is_about_own_hosts = [&](const auto& rule) {
    return rule.topology_key == label::kHostname && rule.selector && rule.selector->matches(*pod.labels);
  };
  int weight = 0;
  for (const AffinityTerm& term : pod.spec->affinity)
    weight += term.anti && is_about_own_hosts(term) ? term.weight : 0;
  for (const SpreadConstraint& rule : pod.spec->spread)
    weight += !rule.hard && is_about_own_hosts(rule) ? kWeightOfSoftSpread : 0;
  return weight;
}

std::vector<Cost> fallback_costs(const ClusterFork& fork) {
  const Catalog& catalog = fork.catalog();
  std::map<int, Cost> by_priority;
  for (const Group& group : catalog.groups) by_priority.try_emplace(group.priority);
  if (by_priority.size() < 2) return {};
  for (const ClusterFork::Added& added : fork.added()) {
    const Offering& offering = catalog.offerings[added.offering];
    by_priority[catalog.groups[offering.group].priority] += std::max<Cost>(offering.cost, 1);
  }
  std::vector<Cost> costs;
  costs.reserve(by_priority.size());
  for (const auto& [priority, cost] : by_priority) costs.push_back(cost);
  costs.pop_back();
  return costs;
}

}  // namespace

int Loss::pod_count() const {
  int total = 0;
  for (const auto& [priority, count] : pods) total += count;
  return total;
}

Loss loss_of(const ClusterFork& fork, const Outcome& outcome) {
  Loss loss;
  for (const ClusterFork::Added& added : fork.added()) loss.unbootable_nodes += added.boots ? 0 : 1;
  std::map<std::int32_t, int, std::greater<>> by_priority;
  const auto count = [&](PodId id) {
    const Pod& pod = fork.cluster().pod(id);
    ++(pod.is_daemon() ? loss.daemons : by_priority[pod.priority()]);
  };
  for (const PodId pod : outcome.pending) count(pod);
  for (const PodId pod : outcome.lost) count(pod);
  for (const Outcome::Starved& starved : outcome.starved) count(starved.pod);
  loss.pods.assign(by_priority.begin(), by_priority.end());
  return loss;
}

Evaluator::Evaluator(const schedule::Cluster& cluster, const std::vector<PodId>& queue) {
  absl::flat_hash_map<std::string, int> workloads;
  absl::flat_hash_set<std::string_view> owners;  // their bare names, which rule most pods out quickly
  for (const PodId id : queue) {
    const Pod& pod = cluster.pod(id);
    if (pod.is_daemon() || shapes_.contains(cluster.state(id).shape)) continue;
    owners.insert(pod.workload.name);
    shapes_[cluster.state(id).shape] = {
        workloads.try_emplace(pod.workload_name(), workloads.size()).first->second, weight_of_own_host(pod)};
  }
  cluster.nodes().present().for_each([&](NodeId node) {
    const int zone = zone_number(cluster.nodes()[node]);
    for (const PodId pod : cluster.pods_on(node)) {
      if (!cluster.pod(pod).workload || !owners.contains(cluster.pod(pod).workload.name)) continue;
      const auto workload = workloads.find(cluster.pod(pod).workload_name());
      if (workload != workloads.end()) ++running_by_zone_[{workload->second, zone}];
    }
  });
}

int Evaluator::zone_number(const Node& node) {
  return zone_numbers_.try_emplace(node.zone(), zone_numbers_.size()).first->second;
}

Objective Evaluator::objective_of(const ClusterFork& fork, const Outcome& outcome) {
  schedule::Cluster& cluster = fork.cluster();
  Objective objective{.loss = loss_of(fork, outcome),
                      .fallback_costs = fallback_costs(fork),
                      .cost = cost_of(fork.node_counts(), fork.catalog()),
                      .nodes = node_count(fork.node_counts())};
  for (const ClusterFork::Added& added : fork.added())
    objective.millicores += cluster.resources().allocatable(ResourceId::cpu)[added.node];
  absl::flat_hash_map<WorkloadIn, int> by_zone = running_by_zone_;
  absl::flat_hash_map<WorkloadIn, int> by_node;
  std::vector<int> zones(cluster.nodes().slot_count(), -1);
  for (const PodId pod : outcome.placed) {
    const auto shape = shapes_.find(cluster.state(pod).shape);
    if (shape == shapes_.end()) continue;
    const auto [workload, own_host] = shape->second;
    const NodeId node = cluster.state(pod).node.value();
    int& zone = zones[index_of(node)];
    if (zone < 0) zone = zone_number(cluster.nodes()[node]);
    objective.zone_imbalance += 2 * by_zone[{workload, zone}]++ + 1;  // from n squared to n + 1 squared
    if (own_host > 0)
      objective.unmet_preferences += std::int64_t{own_host} * by_node[{workload, static_cast<int>(node)}]++;
    for (const PreferredNodes& preferred : cluster.pod(pod).spec->node_affinity.preferred) {
      if (!cluster.nodes().matching(preferred.nodes).contains(node))
        objective.unmet_preferences += preferred.weight;
    }
  }
  return objective;
}

}  // namespace kubestow::capacity
