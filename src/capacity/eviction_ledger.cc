#include "capacity/eviction_ledger.h"

#include <fmt/format.h>

#include "workload/webhooks.h"

namespace kubestow::capacity {
namespace {

bool is_last_to_serve(const schedule::Cluster& cluster, PodId pod, const Webhook& webhook) {
  for (std::size_t index = 0; index < cluster.pod_count(); ++index) {
    const auto other = static_cast<PodId>(index);
    if (other != pod && cluster.state(other).node && workload::serves(cluster.pod(other), webhook))
      return false;
  }
  return true;
}

}  // namespace

std::string EvictionLedger::job_blocker(const Pod& pod, const workload::NextPods::Maker& maker) const {
  if (maker.set == nullptr)
    return pod.owner.kind == "Job"
               ? "belongs to a Job that is not in the input, and which an eviction may fail"
               : "";
  if (maker.set->controller != Controller::job) return "";
  const Workload& job = *maker.workload;
  if (!maker.set->completions && job.status.succeeded > 0)
    return fmt::format("would not be replaced, as another pod of Job {} has succeeded", job.name);
  const auto earlier = evictions_.find(&job);
  const int failed = job.status.failed + (earlier != evictions_.end() ? earlier->second : 0);
  return job.backoff_limit && failed >= *job.backoff_limit
             ? fmt::format("belongs to Job {}, which an eviction could fail", job.name)
             : "";
}

std::string EvictionLedger::book(schedule::Cluster& cluster, PodId pod, const Pod& replacement) {
  workload::NextPods& next_pods = cluster.next_pods();
  const Pod& evicted = cluster.pod(pod);
  const workload::NextPods::Maker maker = next_pods.maker_of(evicted);
  if (std::string reason = job_blocker(evicted, maker); !reason.empty()) return reason;
  for (const Webhook* webhook :
       workload::webhooks_for(replacement.ns, *replacement.labels, cluster.snapshot())) {
    if (webhook->is_down && webhook->has_conditions)
      return fmt::format("may not be replaced, as the webhook {} has no ready pod", webhook->name);
    if (workload::serves(evicted, *webhook) && is_last_to_serve(cluster, pod, *webhook))
      return fmt::format("is the last to serve the webhook {}, which must admit its replacement",
                         webhook->name);
  }
  if (const workload::Unmodelled unmodelled = workload::unmodelled(replacement, cluster.snapshot());
      unmodelled.has_requirement())
    return fmt::format("would be replaced by one that has {}", workload::describe(unmodelled.requirement));
  if (replacement.spec->gated) return "would be replaced by one that waits for a scheduling gate";
  if (cluster.snapshot().profile_for(*replacement.spec) == nullptr)
    return "would be replaced by one whose scheduler is not modelled";
  PodBlockerPtr blocker = replacement.blocker;
  if (!blocker) blocker = next_pods.order_blocker(evicted);
  if (!blocker) blocker = next_pods.charge_replacement(evicted, replacement, quota_growth_);
  if (blocker) return "would not be replaced: " + blocker->message;
  ++evictions_[maker.workload];
  return "";
}

}  // namespace kubestow::capacity
