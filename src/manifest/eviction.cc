#include "manifest/eviction.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>

namespace kubestow {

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

}  // namespace kubestow
