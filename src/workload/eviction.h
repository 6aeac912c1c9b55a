#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "workload/budgets.h"
#include "workload/unmodelled.h"

// Whether a pod may be evicted. The API server has one rule for all who ask, and `kubectl drain --force`
// obeys that alone. Each controller that evicts adds an EvictionPolicy of its own.
namespace kubestow::workload {

// Why a pod may not be evicted. Where several apply, the first is given.
enum class EvictionBlocker : std::uint8_t {
  none,
  unmodelled_requirement,
  unmodelled_scheduler,
  annotation,  // The pod is marked as not safe to evict.
  not_ready,
  two_budgets,
  budget,
  no_controller,
  system_pod,
  local_storage,
};

// How far a bound pod has come, which decides whether its PodDisruptionBudget protects it.
enum class Readiness : std::uint8_t { pending, unready, ready };

// The answer of the eviction API for a pod that these budgets cover. `status` is that of the first budget.
EvictionBlocker eviction_api_blocker(std::span<const DisruptionBudget* const> budgets,
                                     const BudgetStatus& status, Readiness readiness);

// The pods that one controller leaves alone although the API server might evict them. The defaults are those
// of Cluster Autoscaler, whose flags change the last four fields.
struct EvictionPolicy {
  // Cluster Autoscaler asks a budget for room even for a pod that the API server would let go without.
  bool budgets_protect_pending_pods = true;
  // Whether `safe-to-evict: "true"` lifts the blockers from `no_controller` on.
  bool obeys_safe_to_evict = true;
  bool holds_unready_pods = false;
  bool holds_system_pods = true;
  std::optional<std::int64_t> system_pods_since;  // System pods created before this Unix time may go.
  bool holds_local_storage = true;
  bool holds_custom_controllers = true;
};

// `rebalance` moves only ready pods, one at a time.
inline constexpr EvictionPolicy kRebalancePolicy = {.obeys_safe_to_evict = false,
                                                    .holds_unready_pods = true,
                                                    .holds_system_pods = false,
                                                    .holds_local_storage = false,
                                                    .holds_custom_controllers = false};

// A pod that has no IP address has never run, so it has no data to lose and serves nobody.
inline constexpr EvictionPolicy kAddressRecoveryPolicy = {.budgets_protect_pending_pods = false,
                                                          .obeys_safe_to_evict = false,
                                                          .holds_system_pods = false,
                                                          .holds_local_storage = false,
                                                          .holds_custom_controllers = false};

// Why a controller with this policy may not evict the pod now. Budgets are taken at their status, as the API
// server takes them.
EvictionBlocker eviction_blocker(const Pod& pod, Unmodelled unmodelled, const Snapshot& snapshot,
                                 const EvictionPolicy& policy);

// Whether the pod ends with its node and needs no other, as daemon, static and terminating pods do.
bool goes_with_node(const Pod& pod);

// Whether an autoscaler evicts this daemon pod before it deletes the node, so that the pod can shut down in
// good order. `by_default` is what its flags say for a pod without an annotation.
bool is_evicted_with_node(const Pod& pod, bool by_default);

}  // namespace kubestow::workload
