#pragma once

#include <optional>
#include <span>

#include "model/snapshot.h"

namespace kubestow::workload {

// Which nodes a pod's selectors and tolerations admit, whatever runs on them. The parts of Kubernetes that
// ask this differ in what they count, so each has a constructor. The result points into the spec and the
// profile.
struct NodeEligibility {
  // What kube-scheduler's filters require. `profile` is null for a scheduler that is not modelled.
  static NodeEligibility for_scheduler(const PodSpec& spec, const Profile* profile);
  // The nodes that form the domains of a spread constraint, by its two policies. The profile's
  // `addedAffinity` and cordons do not count.
  static NodeEligibility for_spread(const PodSpec& spec, const SpreadConstraint& constraint);
  // The nodes on which the DaemonSet controller creates a pod. It knows nothing of the scheduler's profile.
  static NodeEligibility for_daemon(const DaemonTemplate& daemon);

  // Whether the node matches both selectors.
  [[nodiscard]] bool selects(const Node& node) const;
  // Whether it also has no taint or cordon that keeps the pod off.
  [[nodiscard]] bool admits(const Node& node) const;

  std::optional<NodeSelector> required;                    // `nodeSelector` and required node affinity
  const NodeSelector* enforced = nullptr;                  // the profile's `addedAffinity`
  std::optional<std::span<const Toleration>> tolerations;  // If it is empty, taints do not count.
  bool avoids_cordons = false;
};

// Whether kube-scheduler places a pod with this spec on cordoned nodes.
bool tolerates_cordons(const PodSpec& spec);

}  // namespace kubestow::workload
