#include "capacity/karpenter/consolidation.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/phrases.h"
#include "workload/eviction.h"

namespace kubestow::capacity {
namespace {

bool is_in_pool(const Node& node, const NodePool& pool) {
  return node.labels.value_or(label::kNodePool) == pool.name;
}

// Returns what Karpenter takes the eviction of the node's pods to cost. An empty node costs 1.
double disruption_cost(const schedule::Cluster& cluster, std::span<const PodId> pods) {
  double cost = 1;
  for (const PodId id : pods) {
    const Pod& pod = cluster.pod(id);
    if (!workload::goes_with_node(pod))
      cost += std::clamp(1 + pod.deletion_cost / 0x1p27 + pod.priority() / 0x1p25, 0.0, 10.0);
  }
  return cost;
}

}  // namespace

DisruptionAllowance disruption_allowance(const NodePool& pool, const schedule::Cluster& cluster,
                                         const std::string& reason, std::int64_t now) {
  int nodes = 0;
  int disrupted = 0;
  cluster.nodes().present().for_each([&](NodeId id) {
    const Node& node = cluster.nodes()[id];
    if (!is_in_pool(node, pool) || node.is_starting) return;
    ++nodes;
    disrupted += !node.ready || node.deleting || node.has_taint(kDisruptedTaintKey) ? 1 : 0;
  });
  DisruptionAllowance allowance;
  for (const PoolBudget& budget : pool.budgets) {
    const bool is_active =
        !budget.schedule || now == 0 || budget.schedule->has_fired_within(budget.duration, now);
    const int allowed = budget.nodes.rounded_up(nodes);
    if (!is_active || (!budget.reasons.empty() && !absl::c_linear_search(budget.reasons, reason))) continue;
    allowance.nodes = std::clamp(allowed - disrupted, 0, allowance.nodes);
    if (allowed > disrupted || !allowance.why_none.empty()) continue;
    allowance.why_none =
        fmt::format("a budget of NodePool {} allows {} to be disrupted{}{}", pool.name,
                    allowed == 0 ? "no node" : counted(allowed, "node"),
                    budget.schedule ? fmt::format(" during its schedule \"{}\"", budget.schedule_text) : "",
                    allowed > 0 ? fmt::format(", and {} already unready or going",
                                              disrupted == 1 ? "1 is" : fmt::format("{} are", disrupted))
                                : "");
  }
  return allowance;
}

std::string pool_blocker(const NodePool& pool, const schedule::Cluster& cluster, std::span<const PodId> pods,
                         std::int64_t now) {
  if (pool.is_static) return fmt::format("NodePool {} has a fixed number of replicas", pool.name);
  if (pool.never_consolidates) return fmt::format("NodePool {} has consolidateAfter: Never", pool.name);
  const bool is_empty = disruption_cost(cluster, pods) == 1;
  if (!is_empty && pool.consolidation == ConsolidationPolicy::when_empty)
    return fmt::format("it has pods, and NodePool {} consolidates only WhenEmpty", pool.name);
  // Nodes go one at a time, so a budget matters only if it allows none.
  return disruption_allowance(pool, cluster, is_empty ? "Empty" : "Underutilized", now).why_none;
}

std::string balance_blocker(const NodePool& pool, const ClusterFork& fork, NodeId node, Cost saving) {
  if (pool.consolidation != ConsolidationPolicy::balanced) return "";
  const schedule::Cluster& cluster = fork.cluster();
  const double moved = disruption_cost(cluster, cluster.pods_on(node));
  if (moved == 1) return "";
  double pool_price = 0;
  double pool_disruption = 0;
  cluster.nodes().present().for_each([&](NodeId each) {
    if (!is_in_pool(cluster.nodes()[each], pool)) return;
    pool_price += static_cast<double>(fork.catalog().cost_of(cluster.nodes()[each]));
    pool_disruption += disruption_cost(cluster, cluster.pods_on(each));
  });
  constexpr double kLeastScore = 0.5;
  const double score = static_cast<double>(saving) / std::max(pool_price, 1.0) / (moved / pool_disruption);
  return score >= kLeastScore ? ""
                              : fmt::format(
                                    "NodePool {} is Balanced, and the saving scores {:.2f} against the "
                                    "evictions, where {} is needed",
                                    pool.name, score, kLeastScore);
}

}  // namespace kubestow::capacity
