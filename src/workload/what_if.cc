#include "workload/what_if.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "workload/ownership.h"
#include "workload/pod_factory.h"

namespace kubestow::workload {
namespace {

void erase_pods(Snapshot& snapshot, const absl::flat_hash_set<const Pod*>& pods) {
  absl::flat_hash_set<std::string> namespaces;
  for (const Pod* pod : pods) namespaces.insert(pod->ns);
  // The status of budgets and quotas counts the pods that are gone.
  for (DisruptionBudget& budget : snapshot.budgets) {
    if (namespaces.contains(budget.ns) &&
        absl::c_any_of(pods, [&](const Pod* pod) { return budget.covers(*pod); }))
      budget.disruptions_allowed.reset();
  }
  for (Quota& quota : snapshot.quotas) {
    if (namespaces.contains(quota.ns)) quota.used = {};
  }
  std::erase_if(snapshot.pods, [&](const auto& pod) { return pods.contains(pod.get()); });
}

std::vector<Pod*> surplus_of(const PodSet& set, std::vector<Pod*> members) {
  if (set.controller == Controller::stateful_set) {
    std::erase_if(members, [&](const Pod* pod) {
      return !set.is_surplus(ordinal_of(*pod, set.name).value_or(0), set.wanted());
    });
    return members;
  }
  std::erase_if(members, [](const Pod* pod) { return !pod->active(); });
  absl::flat_hash_map<std::string, int> sharing;
  for (const Pod* pod : members) ++sharing[pod->node_name];
  const auto rank = [&](const Pod* pod) {
    return std::tuple(!pod->node_name.empty(), pod->status.ready, pod->deletion_cost,
                      -sharing[pod->node_name]);
  };
  absl::c_stable_sort(members, [&](const Pod* a, const Pod* b) { return rank(a) < rank(b); });
  members.resize(static_cast<std::size_t>(std::max<std::ptrdiff_t>(std::ssize(members) - set.wanted(), 0)));
  return members;
}

}  // namespace

void resize(Snapshot& snapshot, const std::map<std::string, int>& sizes, bool deletes_surplus) {
  if (sizes.empty()) return;
  const Ownership ownership(snapshot);
  absl::flat_hash_set<const Pod*> surplus;
  for (Workload& workload : snapshot.workloads) {
    const auto size = sizes.find(workload.full_name());
    if (size == sizes.end()) continue;
    if (workload.sets.size() != 1 || workload.sets[0].controller == Controller::daemon_set ||
        &ownership.topmost(workload) != &workload)
      throw InputError(workload.source,
                       workload.full_name() + " has no number of replicas of its own to scale");
    PodSet& set = workload.sets[0];
    set.replicas = size->second;
    if (deletes_surplus)
      absl::c_copy(surplus_of(set, ownership.members(set)), std::inserter(surplus, surplus.end()));
  }
  snapshot.overlays.scheduling |= !surplus.empty();
  erase_pods(snapshot, surplus);
}

void forget_deployment(Snapshot& snapshot, const std::set<std::string>& workloads) {
  if (workloads.empty()) return;
  static_cast<void>(Ownership(snapshot));
  absl::flat_hash_set<const Pod*> pods;
  for (const auto& pod : snapshot.pods) {
    if (workloads.contains(pod->workload_name())) pods.insert(pod.get());
  }
  erase_pods(snapshot, pods);
  std::erase_if(snapshot.workloads, [&](const Workload& child) {
    return workloads.contains(child.owner.kind + "/" + child.ns + "/" + child.owner.name);
  });
  for (Workload& each : snapshot.workloads) {
    if (!workloads.contains(each.full_name())) continue;
    each.status = {};
    for (PodSet& set : each.sets) set.earlier_pod.reset();
  }
}

}  // namespace kubestow::workload
