#include "workload/unmodelled.h"

namespace kubestow::workload {

std::string_view describe(UnmodelledRequirement requirement) {
  switch (requirement) {
    case UnmodelledRequirement::device_claims:
      return "dynamic resource claims, which are not modelled";
    case UnmodelledRequirement::unknown_field:
      return "a field that Kubernetes 1.34 does not have";
    case UnmodelledRequirement::none:
      break;
  }
  return "";
}

UnmodelledRequirement unmodelled_requirement(const Pod& pod) {
  if (pod.spec->claims_devices) return UnmodelledRequirement::device_claims;
  // An API server of this version drops an unknown field, so one that was stored is from a newer version.
  return pod.has_unknown_field && pod.stored ? UnmodelledRequirement::unknown_field
                                             : UnmodelledRequirement::none;
}

Unmodelled unmodelled(const Pod& pod, const Snapshot& snapshot) {
  return {unmodelled_requirement(pod), snapshot.profile_for(*pod.spec) == nullptr};
}

PodBlockerPtr unmodelled_blocker(const Pod& pod) {
  const UnmodelledRequirement requirement = unmodelled_requirement(pod);
  if (requirement == UnmodelledRequirement::none) return nullptr;
  return make_blocker(requirement == UnmodelledRequirement::device_claims ? PodBlocker::Kind::device
                                                                          : PodBlocker::Kind::unmodelled,
                      "whether it fits is unknown, as it has " + std::string(describe(requirement)));
}

}  // namespace kubestow::workload
