#include "capacity/removal_blockers.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "capacity/karpenter/consolidation.h"
#include "machines/platforms.h"

namespace kubestow::capacity {
namespace {

// Says why scale-down may not evict the pod, in words that follow "pod NAME". The result is empty if the pod
// may be evicted.
std::string describe_eviction_blocker(const schedule::Cluster& cluster, PodId id,
                                      workload::EvictionBlocker blocker) {
  using workload::EvictionBlocker;
  const workload::Unmodelled unmodelled = cluster.unmodelled(id);
  const auto budget_name = [&](std::size_t index) { return cluster.budgets_of(id)[index]->name; };
  switch (blocker) {
    case EvictionBlocker::none:
      break;
    case EvictionBlocker::unmodelled_requirement:
      return fmt::format("has {}", workload::describe(unmodelled.requirement));
    case EvictionBlocker::unmodelled_scheduler:
      return "belongs to a scheduler that is not modelled";
    case EvictionBlocker::annotation:
      return "is annotated as not safe to evict";
    case EvictionBlocker::do_not_disrupt:
      return "is annotated do-not-disrupt";
    case EvictionBlocker::not_ready:
      return "is not ready";
    case EvictionBlocker::two_budgets:
      return fmt::format("is under two budgets, {} and {}, so the API refuses to evict it", budget_name(0),
                         budget_name(1));
    case EvictionBlocker::budget:
      if (const auto& failure = cluster.budgets_of(id)[0]->sync_failure)
        return fmt::format("is under the budget {}, whose controller reports: {}", budget_name(0), *failure);
      return fmt::format("is under the budget {}, which allows no disruption", budget_name(0));
    case EvictionBlocker::no_controller:
      return "has no controller that would replace it";
    case EvictionBlocker::system_pod:
      return "is in kube-system and has no budget";
    case EvictionBlocker::local_storage:
      return "has local storage";
  }
  return "";
}

KeptFor kind_of(workload::EvictionBlocker blocker) {
  using workload::EvictionBlocker;
  return blocker == EvictionBlocker::budget || blocker == EvictionBlocker::two_budgets ? KeptFor::budget
         : blocker == EvictionBlocker::annotation || blocker == EvictionBlocker::do_not_disrupt
             ? KeptFor::annotation
             : KeptFor::kind_of_pod;
}

RemovalBlocker blocker_of_pod(schedule::Cluster& cluster, PodId id, const Outcome& outcome,
                              const ScaleDownOptions& options, const workload::EvictionPolicy& policy) {
  const Pod& pod = cluster.pod(id);
  const auto because = [&](KeptFor kind, const std::string& reason) {
    return RemovalBlocker{kind, fmt::format("pod {} {}", pod.full_name(), reason)};
  };
  if (!options.spared_workloads.empty() && options.spared_workloads.contains(pod.workload_name()))
    return because(KeptFor::its_pods, "belongs to a workload that is left alone after a failed eviction");
  if (absl::c_any_of(outcome.starved, [&](const Outcome::Starved& each) { return each.pod == id; }))
    return because(KeptFor::its_pods, "is waiting for an address");
  if (const std::string* report = cluster.next_pods().report_on_sibling(pod);
      report != nullptr && !pod.node_name.empty())
    return because(KeptFor::its_pods, "belongs to a workload that has a pod which cannot start: " + *report);
  const workload::EvictionBlocker blocker =
      workload::eviction_blocker(pod, cluster.unmodelled(id), cluster.budgets_of(id), policy);
  return blocker == workload::EvictionBlocker::none
             ? RemovalBlocker{}
             : because(kind_of(blocker), describe_eviction_blocker(cluster, id, blocker));
}

}  // namespace

std::string_view name_of(KeptFor kind) {
  return std::array{"", "pods", "budget", "annotation", "kind-of-pod", "group", "starting"}.at(
      static_cast<std::size_t>(kind));
}

std::vector<PodId> displaced_from(const schedule::Cluster& cluster, NodeId node) {
  std::vector<PodId> pods = cluster.pods_on(node);
  std::erase_if(pods, [&](PodId pod) { return workload::goes_with_node(cluster.pod(pod)); });
  absl::c_sort(pods, [&](PodId a, PodId b) {
    const auto rank = [&](PodId pod) {
      return std::tuple(-std::int64_t{cluster.state(pod).priority}, -cluster.shape(pod).footprint.scored_cpu,
                        std::cref(cluster.pod(pod).ns).get(), std::cref(cluster.pod(pod).name).get());
    };
    return rank(a) < rank(b);
  });
  return pods;
}

RemovalBlocker removal_blocker(const ClusterFork& fork, NodeId node, const Outcome& outcome,
                               const ScaleDownOptions& options, std::int64_t now) {
  schedule::Cluster& cluster = fork.cluster();
  const Node& candidate = cluster.nodes()[node];
  const std::optional<GroupId> group = fork.catalog().group_of(candidate);
  if (!group) return {KeptFor::group_setting, "it is in no node group"};
  const bool is_karpenters = machines::is_karpenter_node(candidate);
  if (candidate.is_starting) return {KeptFor::starting, "it is still starting"};
  if (absl::c_any_of(cluster.snapshot().node_claims, [&](const NodeClaim& claim) {
        return claim.node_name == candidate.name && claim.is_initialized == false;
      }))
    return {KeptFor::starting, "its NodeClaim is not initialized"};
  if (candidate.do_not_disrupt) return {KeptFor::annotation, "it is annotated do-not-disrupt"};
  if (candidate.scale_down_disabled && !is_karpenters)
    return {KeptFor::annotation, "it is annotated scale-down-disabled"};
  workload::EvictionPolicy policy = is_karpenters ? workload::kKarpenterPolicy : options.rules;
  policy.now = now;
  const std::vector<PodId> pods = displaced_from(cluster, node);
  if (const NodePool* pool = fork.catalog().groups[*group].pool) {
    if (std::string reason = pool_blocker(*pool, cluster, pods, now); !reason.empty())
      return {KeptFor::group_setting, std::move(reason)};
  }
  for (const PodId id : is_karpenters ? cluster.pods_on(node) : std::vector<PodId>{}) {
    // Karpenter obeys the annotation on a daemon pod too.
    if (cluster.pod(id).active() && workload::is_protected_from_disruption(cluster.pod(id), now))
      return {KeptFor::annotation,
              fmt::format("pod {} is annotated do-not-disrupt", cluster.pod(id).full_name())};
  }
  for (const PodId id : pods) {
    if (RemovalBlocker blocker = blocker_of_pod(cluster, id, outcome, options, policy)) return blocker;
  }
  return {};
}

}  // namespace kubestow::capacity
