#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "workload/budgets.h"
#include "workload/unmodelled.h"

// The rules on whether a pod may be evicted. The eviction API applies one rule to every client, and `kubectl
// drain --force` obeys only that rule. Each controller that evicts adds an EvictionPolicy of its own.
namespace kubestow::workload {

// The reason why a pod may not be evicted. If several apply, the one that is listed first is reported.
enum class EvictionBlocker : std::uint8_t {
  none,
  unmodelled_requirement,
  unmodelled_scheduler,
  annotation,  // The pod is marked as not safe to evict.
  do_not_disrupt,
  not_ready,
  two_budgets,
  budget,
  no_controller,
  system_pod,
  local_storage,
};

// How far a bound pod has started, which decides whether its PodDisruptionBudget protects it.
enum class Readiness : std::uint8_t { pending, unready, ready };

// Returns the answer of the eviction API for a pod that these budgets cover. `status` is the status of the
// first budget.
EvictionBlocker eviction_api_blocker(std::span<const DisruptionBudget* const> budgets,
                                     const BudgetStatus& status, Readiness readiness);

// The kinds of pod that one controller does not evict, although the API server might allow it. The defaults
// are those of Cluster Autoscaler, whose flags change the last four fields.
struct EvictionPolicy {
  // Cluster Autoscaler needs a budget to allow a disruption even for a pending pod, which the API server
  // would evict regardless.
  bool budgets_protect_pending_pods = true;
  bool obeys_unsafe_to_evict = true;  // whether `safe-to-evict: "false"` blocks a pod
  bool blocks_bare_pods = true;
  // The Unix time against which a `do-not-disrupt` duration is measured. At 0, none has run out.
  std::int64_t now = 0;
  // Whether `safe-to-evict: "true"` lifts the blockers `no_controller`, `system_pod` and `local_storage`.
  bool obeys_safe_to_evict = true;
  // Each `blocks_` field says whether pods of that kind are blocked from eviction.
  bool blocks_unready_pods = false;
  bool blocks_system_pods = true;
  std::optional<std::int64_t> system_pods_since;  // System pods created before this Unix time may go.
  bool blocks_local_storage = true;
  bool blocks_custom_controllers = true;
};

// The policy of `rebalance`, which moves only ready pods, one at a time.
inline constexpr EvictionPolicy kRebalancePolicy = {.obeys_safe_to_evict = false,
                                                    .blocks_unready_pods = true,
                                                    .blocks_system_pods = false,
                                                    .blocks_custom_controllers = false};

// Karpenter's policy. Only budgets and its own annotation stop it, even if nothing replaces the pod.
inline constexpr EvictionPolicy kKarpenterPolicy = {.obeys_unsafe_to_evict = false,
                                                    .blocks_bare_pods = false,
                                                    .blocks_system_pods = false,
                                                    .blocks_local_storage = false};

// The policy for moving pods that cannot get an IP address. Such a pod has never run, so it has no data to
// lose and serves no traffic.
inline constexpr EvictionPolicy kAddressRecoveryPolicy = {.budgets_protect_pending_pods = false,
                                                          .obeys_safe_to_evict = false,
                                                          .blocks_system_pods = false,
                                                          .blocks_local_storage = false,
                                                          .blocks_custom_controllers = false};

// Whether the pod's `karpenter.sh/do-not-disrupt` annotation still protects it at the Unix time `now`.
bool is_protected_from_disruption(const Pod& pod, std::int64_t now);

// Returns why a controller with this policy may not evict the pod, or `none` if it may. Like the API server,
// this reads `disruptions_allowed` from each budget's status and does not recount the pods. `budgets` are
// those that cover the pod.
EvictionBlocker eviction_blocker(const Pod& pod, Unmodelled unmodelled,
                                 std::span<const DisruptionBudget* const> budgets,
                                 const EvictionPolicy& policy);

// Whether the pod ends with its node and needs no other, as DaemonSet, static and terminating pods do.
bool goes_with_node(const Pod& pod);

// Whether an autoscaler evicts this DaemonSet pod before it deletes the node, so that the pod can shut down
// gracefully. `by_default` is what the autoscaler's flags say for a pod without an annotation.
bool is_evicted_with_node(const Pod& pod, bool by_default);

}  // namespace kubestow::workload
