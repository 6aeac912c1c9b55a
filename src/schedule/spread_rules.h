#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "schedule/domain_counts.h"
#include "schedule/filters/filter.h"

namespace kubestow::schedule {

// One topology spread constraint with its counts. The filter and the score share this.
struct SpreadRule {
  SpreadConstraint constraint;
  std::optional<PodQuery> query;  // empty: it matches no pod
  int eligible_domains =
      0;  // spread_rules() leaves it at 0 for a soft constraint, as scoring has no use for it.
  DomainCounts counts;

  // The count that the skew is measured from: the lowest, or 0 while there are too few domains.
  int floor();
  // The difference between the fullest domain and floor(). It needs `eligible_domains`.
  int skew();
};

struct SpreadRules {
  std::vector<SpreadRule> rules;
  bool system_defaults = false;
};

// The pod's hard or soft constraints, or the profile's defaults if the pod has none of either kind.
SpreadRules spread_rules(const IncomingPod& incoming, bool hard);

// One constraint of a workload, set up to measure how well the workload is spread.
struct DeclaredSpread {
  SpreadRule rule;
  // The selector misses the workload's own pods. It was still meant for them, so `rule` counts them in place
  // of what the selector matches.
  bool counts_own_pods_instead = false;
};

// The constraints that the pod itself declares, the hard ones first. Rollouts, rebalancing and scale-down all
// measure skew through these. `own_nodes` gives the node of each running pod of the workload, and is called
// only for a selector that misses them.
std::vector<DeclaredSpread> declared_spread(const IncomingPod& incoming,
                                            absl::FunctionRef<std::vector<NodeId>()> own_nodes);

}  // namespace kubestow::schedule
