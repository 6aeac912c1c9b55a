#pragma once

#include <vector>

#include "schedule/domain_counts.h"
#include "schedule/filters/filter.h"

namespace kubestow::schedule {

// One topology spread constraint with its counts. The filter and the score share this.
struct SpreadRule {
  SpreadConstraint constraint;
  std::optional<PodQuery> query;  // empty: it matches no pod
  int eligible_domains = 0;
  DomainCounts counts;

  // The count that the skew is measured from: the lowest, or 0 while there are too few domains.
  int floor();
  int skew();
};

struct SpreadRules {
  std::vector<SpreadRule> rules;
  bool system_defaults = false;
};

// The pod's hard or soft constraints, or the profile's defaults if the pod has none of either kind.
SpreadRules spread_rules(const IncomingPod& incoming, bool hard);

}  // namespace kubestow::schedule
