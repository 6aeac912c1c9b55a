#include "workload/prepare.h"

#include <fmt/format.h>

#include "workload/budgets.h"
#include "workload/devices.h"
#include "workload/observations.h"
#include "workload/operators.h"
#include "workload/quotas.h"
#include "workload/replicas.h"
#include "workload/starting_nodes.h"
#include "workload/unmodelled.h"
#include "workload/version_rules.h"
#include "workload/webhooks.h"

namespace kubestow::workload {
namespace {

void admit_written_pods(Snapshot& snapshot, const Admission& admission) {
  // Admission depends only on the fields of this key, so pods that agree on them share one result. The key
  // keeps the written spec alive, so that its address cannot be reused.
  using Written = std::tuple<std::shared_ptr<const PodSpec>, const Labels*, std::string, bool>;
  absl::flat_hash_map<Written, std::shared_ptr<const PodSpec>> admitted;
  Interner<PodSpec> specs;
  for (const auto& pod : snapshot.pods) {
    auto& spec = admitted[Written(pod->spec, pod->labels.get(), pod->ns, pod->stored)];
    if (!spec) spec = specs.intern(admission.admit(*pod->spec, *pod));
    pod->spec = spec;
    for (ClaimUse& use : pod->claims) {
      if (use.created_from)
        use.created_from =
            std::make_shared<const VolumeClaim>(admission.admit_future_claim(*use.created_from));
    }
  }
}

// Makes each HorizontalPodAutoscaler's minimum the default size of its workload. Helm charts leave `replicas`
// out when an autoscaler controls it.
void apply_autoscaler_minimums(Snapshot& snapshot) {
  absl::flat_hash_map<std::string, int> minimums;
  for (const Hpa& autoscaler : snapshot.hpas) minimums[autoscaler.workload] = autoscaler.min_replicas;
  for (Workload& workload : snapshot.workloads) {
    const auto minimum = minimums.find(workload.full_name());
    if (minimum != minimums.end() && workload.sets.size() == 1)
      workload.sets[0].default_replicas = minimum->second;
    if (minimum != minimums.end()) minimums.erase(minimum);
  }
  if (snapshot.workloads.empty()) return;
  for (const Hpa& autoscaler : snapshot.hpas) {
    if (minimums.contains(autoscaler.workload))
      snapshot.warnings.add(
          {}, fmt::format("an autoscaler scales {}, which is not in the input", autoscaler.workload));
  }
}

void warn_about_pending_pod(const Pod& pod, Unmodelled unmodelled,
                            const absl::flat_hash_set<std::string>& claims, Snapshot& snapshot) {
  const auto warn = [&](const std::string& what) {
    snapshot.warnings.add(pod.source, pod.workload_name() + what);
  };
  if (unmodelled.scheduler) {
    warn(fmt::format(" is for the scheduler {}, which is not modelled, so it is left pending",
                     pod.spec->scheduler_name));
  }
  if (unmodelled.has_requirement()) warn(fmt::format(" has {}", describe(unmodelled.requirement)));
  if (!pod.controller_selector && pod.spec->spread.empty() &&
      (pod.owner.kind == "ReplicaSet" || pod.owner.kind == "StatefulSet")) {
    warn(" is not in the input, so its pods lose the default spreading by owner");
  }
  for (const ClaimUse& use : pod.claims) {
    if (snapshot.storage.provisions_any_claim || !use.created_from ||
        !use.created_from->assumed_to_follow_pod || claims.contains(pod.ns + "/" + use.name)) {
      continue;
    }
    warn(
        " gets volumes from a StorageClass that picks their zone before the pod is placed; the plan assumes "
        "that each lands in its pod's zone");
  }
}

void warn_about_gaps(Snapshot& snapshot) {
  absl::flat_hash_set<std::string> nodes;
  absl::flat_hash_set<std::string> claims;
  for (const VolumeClaim& claim : snapshot.storage.claims) claims.insert(claim.ns + "/" + claim.name);
  for (const auto& node : snapshot.nodes) {
    nodes.insert(node->name);
    if (!node->allocatable.contains("pods")) {
      snapshot.warnings.add(
          node->source,
          fmt::format("node {} has no status.allocatable.pods, so it takes no pod", node->name));
    }
  }
  for (const auto& pod : snapshot.pods) {
    if (pod->node_name.empty()) {
      warn_about_pending_pod(*pod, unmodelled(*pod, snapshot), claims, snapshot);
    } else if (!nodes.contains(pod->node_name)) {
      snapshot.warnings.add(pod->source,
                            "some pods are bound to nodes that are not in the input; they count as "
                            "replicas, but no placement rule sees them");
    }
  }
}

// If `assumed` is null, no synthetic pods or nodes are added.
Snapshot prepared(Snapshot snapshot, const AssumedClusterOptions* assumed) {
  apply_operators(snapshot);
  apply_version(snapshot);
  settle_devices(snapshot);
  snapshot.admission_plugins = admission_plugins_of(snapshot);
  const Admission admission(snapshot, snapshot.warnings);
  admission.settle_claims(snapshot.storage);
  admit_written_pods(snapshot, admission);
  apply_autoscaler_minimums(snapshot);
  Ownership ownership(snapshot);
  for (Workload& workload : snapshot.workloads) workload.topmost = &ownership.topmost(workload) == &workload;
  ReplicaMaker replicas(snapshot, ownership, admission);
  replicas.settle_templates();
  find_webhook_backends(snapshot);
  for (const auto& pod : snapshot.pods) {
    if (pod->is_only_written()) pod->blocker = admission.blocker_of(*pod);
  }
  measure_quotas(snapshot);
  Warnings about_earlier_templates;
  observe_webhooks(snapshot, ownership, Admission(snapshot, about_earlier_templates));
  observe_creation_failures(snapshot, ownership, admission);
  observe_pod_events(snapshot);
  replicas.add_daemon_templates();
  if (assumed != nullptr) {
    replicas.add_missing_replicas();
    anticipate_starting_nodes(snapshot);
    if (snapshot.nodes.empty() && snapshot.groups.empty() && snapshot.node_pools.empty())
      assume_cluster(snapshot, *assumed);
    replicas.add_missing_daemon_pods();
  }
  apply_quotas(snapshot);
  // A pod that is refused is on no node, even if its template names one.
  for (const auto& pod : snapshot.pods) {
    if (pod->blocker && !pod->node_name.empty()) pod->pinned_node = std::exchange(pod->node_name, {});
  }
  compute_budget_status(snapshot);
  std::erase_if(snapshot.pods, [](const auto& pod) { return pod->status.finished(); });
  warn_about_gaps(snapshot);
  return snapshot;
}

}  // namespace

Snapshot prepare(Snapshot written, const AssumedClusterOptions& assumed) {
  return prepared(std::move(written), &assumed);
}

Snapshot with_own_pods(Snapshot snapshot) {
  for (std::shared_ptr<Pod>& pod : snapshot.pods) pod = std::make_shared<Pod>(*pod);
  return snapshot;
}

Snapshot prepare_as_observed(Snapshot observed) { return prepared(std::move(observed), nullptr); }

}  // namespace kubestow::workload
