#pragma once

#include <cstdint>

namespace kubestow::schedule {

// What a filter or a score reads when it evaluates one node for one pod.
enum class Reads : std::uint8_t {
  // The node's own fields. No other pod matters.
  node,
  // The node's fields, and the sums of what its pods request. Only one filter may declare this, as the
  // explorer takes it to mean that the pod's checked_requests() must fit.
  free_resources,
  // The node's fields, and the pods that FilterPlugin::conflict() names. Such a pod can make a feasible node
  // infeasible, but never the reverse. This is for filters only.
  conflicting_pods,
  // The node's fields, and the counts of the DomainRules that the filter or score lists, with the effects
  // that those rules state.
  domain_counts,
  // Any part of the cluster, in any way. No shortcut is taken for such a pod.
  anything,
};

}  // namespace kubestow::schedule
