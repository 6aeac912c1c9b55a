#include "simulate/domain_bounds.h"

#include <limits>

namespace kubestow::simulate {

int narrow_by(const schedule::DomainRule& domain_rule, schedule::NodeSet& nodes) {
  using Effect = schedule::DomainRule::Effect;
  const schedule::DomainCounts& counts = *domain_rule.counts;
  const int limit = domain_rule.effect == Effect::limits_skew ? domain_rule.constraint->max_skew : 1;
  int fewest = domain_rule.effect == Effect::attracts ? std::numeric_limits<int>::max() : limit;
  if (domain_rule.effect != Effect::repels) nodes &= counts.topology().labelled();
  if (!counts.has_pods()) return domain_rule.effect == Effect::attracts ? 0 : fewest;
  nodes.for_each([&](NodeId node) {
    if ((counts.at(node) < limit) == (domain_rule.effect == Effect::attracts)) return nodes.erase(node);
    if (domain_rule.effect != Effect::attracts) fewest = std::min(fewest, limit - counts.at(node));
  });
  return fewest;
}

}  // namespace kubestow::simulate
