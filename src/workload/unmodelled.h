#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/snapshot.h"

namespace kubestow::workload {

// Something that a pod asks of its node and that no filter checks.
enum class UnmodelledRequirement : std::uint8_t { none, device_claims, gang, unknown_field };

// Returns a phrase for the requirement that can follow "has", such as "a field that Kubernetes 1.34 does not
// have".
std::string_view describe(UnmodelledRequirement requirement);

// The modelling gaps of one pod, which keep kubestow from knowing where the pod can run. No command may
// report a favourable result that depends on such a gap.
struct Unmodelled {
  UnmodelledRequirement requirement = UnmodelledRequirement::none;
  bool scheduler = false;  // The pod names a scheduler that no profile describes.

  [[nodiscard]] bool has_requirement() const { return requirement != UnmodelledRequirement::none; }
};

UnmodelledRequirement unmodelled_requirement(const Pod& pod, const Snapshot& snapshot);
Unmodelled unmodelled(const Pod& pod, const Snapshot& snapshot);

// Returns the blocker of a pod that may not count as fitting, because a requirement that is not modelled
// could keep it off any node. Returns null for other pods.
PodBlockerPtr unmodelled_blocker(const Pod& pod, const Snapshot& snapshot);

}  // namespace kubestow::workload
