#pragma once

#include <functional>
#include <vector>

#include "schedule/filter_chain.h"

namespace kubestow::schedule {

struct PreemptionCandidate {
  NodeId node{};
  std::vector<PodId> victims;  // the most important first
};

enum class Ineligibility : std::uint8_t { none, policy_never, victims_still_terminating };

// What kube-scheduler's preemption makes of a pod that fits no node.
struct Preemption {
  Ineligibility ineligible = Ineligibility::none;
  // The best choices, all equally good. Empty if evicting would not help.
  std::vector<PreemptionCandidate> choices;
  // If there is no choice, these account for every node.
  int nodes_beyond_help = 0;
  int nodes_without_victims = 0;
  std::vector<Reasons> reasons_without_victims;
};

using CandidateTest = std::function<bool(const PreemptionCandidate&)>;

// `filters` are the pod's, and hold no refusal. On a large cluster the search, like kube-scheduler's,
// stops at enough candidates; `start` picks where it begins. A node whose eviction fails `is_allowed`,
// if that is given, is beyond help.
Preemption find_preemption(const Cluster& cluster, PodId pod, FilterChain& filters, std::uint64_t start,
                           const CandidateTest& is_allowed);

Ineligibility preemption_ineligibility(const Cluster& cluster, PodId pod, FilterChain& filters);

}  // namespace kubestow::schedule
