#include "manifest/operators/operators.h"

namespace kubestow::manifest {

// The label decides whether Agones' budget covers the game servers. A label or annotation of the template
// wins.
void amend_fleet(Value object, Workload& workload, Warnings& /*warnings*/) {
  const Value server = object["spec"]["template"]["spec"];
  const Value annotation =
      server["template"]["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"];
  const std::string_view safe = annotation.text() == "true" ? "Always" : server["eviction"]["safe"].text();
  PodTemplate& pod = workload.sets.at(0).pod;
  pod.labels.set_if_absent("agones.dev/safe-to-evict",
                           safe == "Always" || safe == "OnUpgrade" ? "true" : "false");
  if (!annotation) pod.evictability = safe == "Always" ? Evictability::permitted : Evictability::forbidden;
}

}  // namespace kubestow::manifest
