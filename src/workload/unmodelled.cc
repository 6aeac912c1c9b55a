#include "workload/unmodelled.h"

#include "workload/devices.h"

namespace kubestow::workload {

std::string_view describe(UnmodelledRequirement requirement) {
  switch (requirement) {
    case UnmodelledRequirement::device_claims:
      return "a device claim that is not modelled, or whose objects are not in the input";
    case UnmodelledRequirement::gang:
      return "a gang (a PodGroup or Workload) to be scheduled with, which is not modelled";
    case UnmodelledRequirement::unknown_field:
      return "a field that Kubernetes 1.34 does not have";
    case UnmodelledRequirement::none:
      break;
  }
  return "";
}

UnmodelledRequirement unmodelled_requirement(const Pod& pod, const Snapshot& snapshot) {
  if (has_unmodelled_devices(pod, snapshot)) return UnmodelledRequirement::device_claims;
  if (pod.spec->is_in_gang) return UnmodelledRequirement::gang;
  // An API server of this version drops an unknown field, so one that was stored is from a newer version.
  return pod.has_unknown_field && pod.stored ? UnmodelledRequirement::unknown_field
                                             : UnmodelledRequirement::none;
}

Unmodelled unmodelled(const Pod& pod, const Snapshot& snapshot) {
  return {unmodelled_requirement(pod, snapshot), snapshot.profile_for(*pod.spec) == nullptr};
}

PodBlockerPtr unmodelled_blocker(const Pod& pod, const Snapshot& snapshot) {
  const UnmodelledRequirement requirement = unmodelled_requirement(pod, snapshot);
  if (requirement == UnmodelledRequirement::none) return nullptr;
  return make_blocker(requirement == UnmodelledRequirement::device_claims ? PodBlocker::Kind::device
                                                                          : PodBlocker::Kind::unmodelled,
                      "whether it fits is unknown, as it has " + std::string(describe(requirement)));
}

}  // namespace kubestow::workload
