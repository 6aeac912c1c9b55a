#include "manifest/eviction.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

namespace kubestow::manifest {
namespace {

// A duration that cannot be parsed reads as zero, as the autoscalers ignore such an annotation.
std::int32_t annotated_seconds(Value annotation) {
  absl::Duration duration;
  if (!annotation || !absl::ParseDuration(annotation.string(), &duration)) return 0;
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(absl::ToInt64Seconds(duration), 0, kForEver));
}

}  // namespace

std::int32_t read_do_not_disrupt(Value annotations) {
  const Value stated = annotations["karpenter.sh/do-not-disrupt"];
  return stated.text() == "true" ? kForEver : annotated_seconds(stated);
}

Evictability read_evictability(Value annotations, Value spec) {
  if (annotations["cluster-autoscaler.kubernetes.io/daemonset-pod"].text() == "true")
    return Evictability::goes_with_node;
  const std::string_view safe = annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"].text();
  if (safe == "false" || safe == "on-completion") return Evictability::forbidden;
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
  pod.scale_up_delay = annotated_seconds(annotations["cluster-autoscaler.kubernetes.io/pod-scale-up-delay"]);
}

}  // namespace kubestow::manifest
