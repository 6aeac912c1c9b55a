#include "capacity/spread_guard.h"

#include <fmt/format.h>

#include "schedule/spread_rules.h"

namespace kubestow::capacity {
namespace {

// Returns the spread rules that the pod's workload declares, with its pods counted on their current nodes.
std::vector<schedule::DeclaredSpread> declared_spread_now(schedule::Scheduler& scheduler, PodId pod) {
  const schedule::Cluster& cluster = scheduler.cluster();
  return schedule::declared_spread(scheduler.incoming(pod), [&] {
    const Pod& own = cluster.pod(pod);
    std::vector<NodeId> nodes;
    cluster.nodes().present().for_each([&](NodeId node) {
      for (const PodId id : cluster.pods_on(node)) {
        const Pod& other = cluster.pod(id);
        if (id == pod ||
            (own.workload && other.workload == own.workload && other.ns == own.ns && other.active()))
          nodes.push_back(node);
      }
    });
    return nodes;
  });
}

}  // namespace

SpreadGuard::SpreadGuard(schedule::Scheduler& scheduler, std::span<const PodId> pods)
    : scheduler_(scheduler) {
  for (const PodId pod : pods) {
    const auto [entry, is_new] =
        limits_.try_emplace(scheduler.cluster().state(pod).shape, pod, std::vector<SkewLimit>{});
    if (!is_new) continue;
    for (schedule::DeclaredSpread& spread : declared_spread_now(scheduler, pod)) {
      schedule::SpreadRule& rule = spread.rule;
      // A zone still counts after its last node is removed. Otherwise, emptying a zone would always look like
      // an even spread.
      entry->second.second.push_back(
          {std::max(rule.constraint.max_skew, rule.skew()),
           rule.constraint.topology_key == label::kHostname ? 0 : rule.eligible_domains});
    }
  }
}

std::string SpreadGuard::broken_spread() const {
  for (const auto& [shape, entry] : limits_) {
    const auto& [pod, limits] = entry;
    std::vector<schedule::DeclaredSpread> after = declared_spread_now(scheduler_, pod);
    for (std::size_t index = 0; index < after.size(); ++index) {
      schedule::SpreadRule& rule = after[index].rule;
      rule.eligible_domains = std::max(rule.eligible_domains, limits[index].domains);
      if (rule.skew() > limits[index].skew)
        return fmt::format("{} would lose its spread over {}", scheduler_.cluster().pod(pod).workload_name(),
                           rule.constraint.topology_key);
    }
  }
  return "";
}

}  // namespace kubestow::capacity
