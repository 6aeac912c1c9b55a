#include "capacity/holds.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

namespace kubestow::capacity {
namespace {

bool is_replicated(const Pod& pod) {
  static constexpr std::array kControllers = {
      "ReplicaSet", "ReplicationController", "StatefulSet", "Job", "Deployment", "CronJob"};
  return pod.controller_selector ||
         absl::c_linear_search(kControllers, pod.owner ? pod.owner.kind : pod.workload.kind);
}

}  // namespace

bool goes_with_node(const Pod& pod) { return pod.is_tied_to_node() || pod.terminating; }

std::string eviction_hold(const Pod& pod, const Snapshot& snapshot, const EvictionRules& rules) {
  const std::vector<const DisruptionBudget*> budgets = workload::budgets_of(pod, snapshot);
  if (pod.evictability == Evictability::forbidden) return "is annotated as not safe to evict";
  if (budgets.size() > 1)
    return fmt::format("is under two budgets, {} and {}, so the API refuses to evict it", budgets[0]->name,
                       budgets[1]->name);
  if (!budgets.empty() && budgets[0]->disruptions_allowed.value_or(0) == 0) {
    return fmt::format("is under the budget {}, which allows no disruption", budgets[0]->name);
  }
  if (pod.evictability == Evictability::permitted) return "";
  if (rules.holds_custom_controllers ? !is_replicated(pod) : !pod.workload)
    return "has no controller that would replace it";
  const bool is_old = pod.created && pod.created < rules.system_pods_since;
  if (rules.holds_system_pods && pod.ns == "kube-system" && budgets.empty() && !is_old)
    return "is in kube-system and has no budget";
  return rules.holds_local_storage && pod.evictability == Evictability::local_storage ? "has local storage"
                                                                                      : "";
}

}  // namespace kubestow::capacity
