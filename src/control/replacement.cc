#include "control/replacement.h"

#include <absl/algorithm/container.h>

namespace kubestow::control {
namespace {

constexpr std::int64_t kLongestTermination = 600;

std::string owner_of(const Pod& pod) { return pod.owner ? pod.owner.kind + "/" + pod.owner.name : ""; }

Progress progress_of(const Pod& pod, const EvictedPod& evicted, std::int64_t now) {
  if (pod.node_name.empty()) return Progress::awaited;
  const std::int64_t ready_for = now - pod.status.ready_since.value_or(pod.created.value_or(0));
  const bool is_available =
      pod.status.ready && (evicted.min_ready_seconds == 0 || ready_for > evicted.min_ready_seconds);
  return is_available || pod.status.succeeded || !evicted.was_ready ? Progress::available : Progress::bound;
}

}  // namespace

EvictedPod evicted_pod(const Pod& pod, std::span<const PodPtr> pods, int min_ready_seconds,
                       std::int64_t now) {
  EvictedPod evicted{
      pod.ns,           pod.name,         pod.uid, owner_of(pod), {pod.uid}, now, pod.workload_name(),
      pod.status.ready, min_ready_seconds};
  for (const PodPtr& other : pods) {
    if (other->ns == pod.ns && other->owner == pod.owner) evicted.siblings.insert(other->uid);
  }
  return evicted;
}

Replacement find_replacement(const EvictedPod& evicted, std::span<const PodPtr> pods, std::int64_t timeout,
                             std::int64_t now) {
  Replacement replacement;
  std::int64_t began = evicted.time;
  for (const PodPtr& pod : pods) {
    if (pod->uid == evicted.uid) {
      replacement.is_evicted = pod->terminating;
      began = std::min(now, evicted.time + kLongestTermination);
    } else if (pod->ns == evicted.ns && !pod->terminating && !pod->status.failed &&
               owner_of(*pod) == evicted.owner && !evicted.siblings.contains(pod->uid)) {
      replacement.newcomers.push_back(pod);
    }
  }
  absl::c_stable_sort(replacement.newcomers, [&](const PodPtr& a, const PodPtr& b) {
    return progress_of(*a, evicted, now) > progress_of(*b, evicted, now);
  });
  if (!replacement.newcomers.empty()) {
    replacement.progress = progress_of(*replacement.newcomers.front(), evicted, now);
    // A controller that keeps making new pods must not keep the wait open for ever.
    began = std::clamp(replacement.newcomers.front()->created.value_or(0), evicted.time,
                       evicted.time + kLongestTermination);
  }
  if (replacement.progress == Progress::bound && now > began + timeout + evicted.min_ready_seconds)
    replacement.progress = Progress::never_ready;
  if (replacement.progress == Progress::awaited && now > began + timeout)
    replacement.progress = replacement.newcomers.empty() ? Progress::never_created : Progress::never_bound;
  return replacement;
}

std::string describe_failure(const EvictedPod& evicted, const Replacement& replacement) {
  if (replacement.newcomers.empty()) return "no pod has come to replace " + evicted.ns + "/" + evicted.pod;
  return replacement.newcomers.front()->full_name() + ", which replaces " + evicted.pod +
         (replacement.progress == Progress::never_bound ? ", is still pending" : ", has not become ready");
}

}  // namespace kubestow::control
