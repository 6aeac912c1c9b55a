#include "workload/eviction.h"

#include <absl/algorithm/container.h>

#include <array>

namespace kubestow::workload {
namespace {

bool has_built_in_controller(const Pod& pod) {
  static constexpr std::array kControllers = {
      "ReplicaSet", "ReplicationController", "StatefulSet", "Job", "Deployment", "CronJob"};
  return pod.controller_selector ||
         absl::c_linear_search(kControllers, pod.owner ? pod.owner.kind : pod.workload.kind);
}

}  // namespace

EvictionBlocker eviction_api_blocker(std::span<const DisruptionBudget* const> budgets,
                                     const BudgetStatus& status, Readiness readiness) {
  if (budgets.empty() || readiness == Readiness::pending) return EvictionBlocker::none;
  if (budgets.size() > 1) return EvictionBlocker::two_budgets;
  const bool lets_unready_pods_go =
      budgets[0]->always_evicts_unready ||
      (status.desired_healthy > 0 && status.current_healthy >= status.desired_healthy);
  const bool is_granted =
      status.disruptions_allowed > 0 || (readiness == Readiness::unready && lets_unready_pods_go);
  return is_granted ? EvictionBlocker::none : EvictionBlocker::budget;
}

bool is_protected_from_disruption(const Pod& pod, std::int64_t now) {
  return pod.do_not_disrupt == kForEver ||
         (pod.do_not_disrupt > 0 && now < pod.status.started.value_or(now) + pod.do_not_disrupt);
}

EvictionBlocker eviction_blocker(const Pod& pod, Unmodelled unmodelled,
                                 std::span<const DisruptionBudget* const> budgets,
                                 const EvictionPolicy& policy) {
  if (unmodelled.has_requirement()) return EvictionBlocker::unmodelled_requirement;
  if (unmodelled.scheduler) return EvictionBlocker::unmodelled_scheduler;
  if (policy.obeys_unsafe_to_evict && pod.evictability == Evictability::forbidden)
    return EvictionBlocker::annotation;
  if (is_protected_from_disruption(pod, policy.now)) return EvictionBlocker::do_not_disrupt;
  if (policy.blocks_unready_pods && !pod.status.ready) return EvictionBlocker::not_ready;

  const bool is_exempt = !policy.budgets_protect_pending_pods && pod.status.without_sandbox;
  const BudgetStatus status{.disruptions_allowed =
                                budgets.empty() ? 0 : budgets[0]->disruptions_allowed.value_or(0)};
  const EvictionBlocker by_api =
      eviction_api_blocker(budgets, status, is_exempt ? Readiness::pending : Readiness::ready);
  if (by_api != EvictionBlocker::none) return by_api;
  if (!budgets.empty() && !is_exempt && budgets[0]->waits_for_cordon(pod)) return EvictionBlocker::budget;

  if (policy.obeys_safe_to_evict && pod.evictability == Evictability::permitted) return EvictionBlocker::none;
  if (policy.blocks_bare_pods &&
      (policy.blocks_custom_controllers ? !has_built_in_controller(pod) : !pod.workload))
    return EvictionBlocker::no_controller;
  const bool is_old = pod.created && pod.created < policy.system_pods_since;
  if (policy.blocks_system_pods && pod.ns == "kube-system" && budgets.empty() && !is_old)
    return EvictionBlocker::system_pod;
  return policy.blocks_local_storage && pod.evictability == Evictability::local_storage
             ? EvictionBlocker::local_storage
             : EvictionBlocker::none;
}

bool goes_with_node(const Pod& pod) { return pod.is_tied_to_node() || pod.terminating; }

bool is_evicted_with_node(const Pod& pod, bool by_default) {
  return pod.is_daemon() && !pod.has_unknown_field && pod.spec->device_claims.empty() &&
         pod.evicted_with_node.value_or(by_default);
}

}  // namespace kubestow::workload
