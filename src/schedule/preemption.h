#pragma once

#include <functional>
#include <vector>

#include "schedule/filter_chain.h"

namespace kubestow::schedule {

// A node on which the pod would fit, and the pods that must be preempted for that.
struct PreemptionCandidate {
  NodeId node{};
  std::vector<PodId> victims;  // the most important first
};

// The reason why kube-scheduler does not attempt preemption for a pod.
enum class Ineligibility : std::uint8_t { none, policy_never, victims_still_terminating };

// The result of kube-scheduler's preemption for a pod that fits no node.
struct Preemption {
  Ineligibility ineligible = Ineligibility::none;
  // The best candidates, which are all equally good. The list is empty if preemption would not help.
  std::vector<PreemptionCandidate> choices;
  // If an eligible pod has no choices, the remaining fields account for every node.
  int nodes_beyond_help = 0;      // nodes that fail for a reason that no preemption can cure
  int nodes_without_victims = 0;  // nodes that have no pod of lower priority
  // Why each of the other nodes still fails when all its pods of lower priority are removed.
  std::vector<std::pair<NodeId, Reasons>> reasons_after_removing_victims;
};

// A caller's extra condition on a candidate. It returns false to reject the candidate.
using CandidateTest = std::function<bool(const PreemptionCandidate&)>;

// Finds the best nodes and victims for a pod that fits no node, without changing the cluster. `filters` must
// be the pod's, and have no PreFilterReason. On a large cluster the search stops once it has enough
// candidates, as kube-scheduler's does, and `start` picks the node at which it begins. If `is_allowed` is
// given, a node whose candidate it rejects counts in `nodes_beyond_help`.
Preemption find_preemption(const Cluster& cluster, PodId pod, FilterChain& filters, std::uint64_t start,
                           const CandidateTest& is_allowed);

// Returns why the pod may not preempt, or `none` if it may. `filters` must be the pod's.
Ineligibility preemption_ineligibility(const Cluster& cluster, PodId pod, FilterChain& filters);

}  // namespace kubestow::schedule
