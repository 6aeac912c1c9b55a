#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "schedule/domain_counts.h"
#include "schedule/filters/filter.h"

namespace kubestow::schedule {

// One topology spread constraint with its pod counts. Both the filter and the score use this type.
struct SpreadRule {
  const SpreadConstraint& constraint;  // lasts as long as the Cluster
  const PodQuery* query = nullptr;     // null if the constraint has no selector, and so matches no pod
  // The number of domains that have an eligible node. spread_rules() leaves it at 0 for a soft constraint,
  // because scoring does not need it.
  int eligible_domains = 0;
  DomainCounts counts;

  // Returns the global minimum from which skew is measured: the lowest count of an eligible domain, or 0 if
  // there are fewer such domains than `minDomains`.
  int floor();
  // Returns the difference between the highest count and floor(). `eligible_domains` must be set.
  int skew();
};

// Either the hard or the soft spread constraints of one pod.
struct SpreadRules {
  std::vector<SpreadRule> rules;
  bool system_defaults = false;  // whether neither the pod nor its profile states any constraints
};

// Returns the pod's hard or soft constraints, or the profile's defaults if the pod has none of either kind.
SpreadRules spread_rules(const IncomingPod& incoming, bool hard);

// One constraint of a workload, set up to measure how well the workload is spread.
struct DeclaredSpread {
  SpreadRule rule;
  // Whether the selector fails to match the workload's own pods. The constraint was still meant for them, so
  // `rule` then counts them in place of the pods that the selector matches.
  bool counts_own_pods_instead = false;
};

// Returns the constraints that the pod itself declares, the hard ones first. Rollouts, rebalancing and
// scale-down all measure skew through these. `own_nodes` gives the node of each running pod of the workload,
// and is called only for a selector that does not match those pods.
std::vector<DeclaredSpread> declared_spread(const IncomingPod& incoming,
                                            absl::FunctionRef<std::vector<NodeId>()> own_nodes);

}  // namespace kubestow::schedule
