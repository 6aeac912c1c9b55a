#include "manifest/eviction.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

namespace kubestow::manifest {

Evictability read_evictability(Value annotations, Value spec) {
  if (annotations["cluster-autoscaler.kubernetes.io/daemonset-pod"].text() == "true")
    return Evictability::goes_with_node;
  const std::string_view safe = annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"].text();
  if (safe == "false" || safe == "on-completion" ||
      annotations["karpenter.sh/do-not-disrupt"].text() == "true") {
    return Evictability::forbidden;
  }
  if (safe == "true") return Evictability::permitted;
  for (const Value volume : spec["volumes"].items()) {
    if (!volume["hostPath"] && (!volume["emptyDir"] || volume["emptyDir"]["medium"].text() == "Memory"))
      continue;
    const std::vector<std::string> expendable = absl::StrSplit(
        annotations["cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"].string(), ',');
    if (!absl::c_linear_search(expendable, volume["name"].text())) return Evictability::local_storage;
  }
  return Evictability::unstated;
}

void read_autoscaler_annotations(Value annotations, Pod& pod) {
  if (const Value evict = annotations["cluster-autoscaler.kubernetes.io/enable-ds-eviction"])
    pod.evicted_with_node = evict.text() == "true";
  const Value stated = annotations["cluster-autoscaler.kubernetes.io/pod-scale-up-delay"];
  // A delay that cannot be parsed is ignored, as in Cluster Autoscaler.
  if (absl::Duration delay; stated && absl::ParseDuration(stated.string(), &delay)) {
    pod.scale_up_delay = static_cast<std::int32_t>(
        std::clamp<std::int64_t>(absl::ToInt64Seconds(delay), 0, std::numeric_limits<std::int32_t>::max()));
  }
}

}  // namespace kubestow::manifest
