#pragma once

#include "schedule/domain_counts.h"

namespace kubestow::simulate {

// Keeps only the nodes that the rule is sure to admit beside the fixed pods. Returns the fewest further pods
// that could close one of the remaining domains, or 0 if no domain is sure to be admitted.
// - A spread rule admits a domain with fewer than maxSkew pods, even if the emptiest domain has none.
// - Anti-affinity admits a domain without a counted pod, and one such pod closes it.
// - Affinity admits a domain with a counted fixed pod, and no number of further pods closes it.
int narrow_by(const schedule::DomainRule& domain_rule, schedule::NodeSet& nodes);

}  // namespace kubestow::simulate
