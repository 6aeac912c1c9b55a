#pragma once

#include <optional>
#include <span>

#include "model/snapshot.h"

namespace kubestow::workload {

// A test of which nodes a pod's selectors and tolerations admit, whatever runs on those nodes. The Kubernetes
// components that ask this question differ in what they check, so each has its own factory function. The
// result points into the spec and the profile, which must outlive it.
struct NodeEligibility {
  // Admits the nodes that kube-scheduler's selector, taint and cordon filters pass. `profile` is null for a
  // scheduler that is not modelled.
  static NodeEligibility for_scheduler(const PodSpec& spec, const Profile* profile);
  // Admits the nodes that form the domains of a spread constraint, according to its `nodeAffinityPolicy` and
  // `nodeTaintsPolicy`. The profile's `addedAffinity` and cordons do not count.
  static NodeEligibility for_spread(const PodSpec& spec, const SpreadConstraint& constraint);
  // Admits the nodes for which the DaemonSet controller creates a pod. That controller does not know the
  // scheduler's profile.
  static NodeEligibility for_daemon(const DaemonTemplate& daemon);

  // Whether the node matches both `required` and `enforced`.
  [[nodiscard]] bool selects(const Node& node) const;
  // Whether selects() is true, and the node has no taint or cordon that keeps the pod off.
  [[nodiscard]] bool admits(const Node& node) const;

  std::optional<NodeSelector> required;                    // `nodeSelector` and required node affinity
  const NodeSelector* enforced = nullptr;                  // the profile's `addedAffinity`
  std::optional<std::span<const Toleration>> tolerations;  // unset if taints do not count
  bool avoids_cordons = false;
};

// Whether kube-scheduler places a pod with this spec on cordoned nodes.
bool tolerates_cordons(const PodSpec& spec);

}  // namespace kubestow::workload
