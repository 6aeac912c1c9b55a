#include <cmath>

#include "schedule/scores/score.h"
#include "schedule/spread_rules.h"

namespace kubestow::schedule {
namespace {

// kube-scheduler's PodTopologySpread score, for ScheduleAnyway constraints.
class SpreadScore final : public RuleScore {
 public:
  explicit SpreadScore(SpreadRules spread) : spread_(std::move(spread)) {}

  bool rate(const NodeSet& feasible, NodeClasses& classes) override {
    // A node that lacks one of the topology keys scores 0, unless the constraints are the system defaults.
    rated_ = feasible;
    if (!spread_.system_defaults) {
      for (const SpreadRule& rule : spread_.rules) rated_ &= rule.counts.topology().labelled();
    }
    for (SpreadRule& rule : spread_.rules) {
      const double per_pod = std::log(rule.counts.topology().domains_among(rated_) + 2);
      const double allowance = rule.constraint.max_skew - 1;
      classes.add(rule.counts, [&](int pods) { return pods * per_pod + allowance; });
    }
    std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
    std::int64_t highest = 0;
    for (const NodeClass& each : classes.all()) {
      if (!each.nodes.intersects(rated_)) continue;
      lowest = std::min<std::int64_t>(lowest, std::llround(each.raw));
      highest = std::max<std::int64_t>(highest, std::llround(each.raw));
    }
    for (NodeClass& each : classes.all()) {
      if (!each.nodes.intersects(rated_)) continue;
      each.scores[ScorePlugin::spread] =
          highest == 0 ? 100 : static_cast<int>(100 * (highest + lowest - std::llround(each.raw)) / highest);
    }
    return true;
  }

  void apply(const Change& change) override {
    for (SpreadRule& rule : spread_.rules) rule.counts.apply(change);
  }

  void list_domain_rules(std::vector<DomainRule>& domain_rules) const override {
    for (const SpreadRule& rule : spread_.rules)
      domain_rules.push_back({DomainRule::Effect::scores, &rule.counts, &rule.constraint});
  }

  [[nodiscard]] Reads reads() const override { return Reads::domain_counts; }

 private:
  SpreadRules spread_;
  NodeSet rated_;
};

}  // namespace

std::unique_ptr<RuleScore> make_spread_score(const IncomingPod& incoming) {
  SpreadRules spread = spread_rules(incoming, false);
  return spread.rules.empty() ? nullptr : std::make_unique<SpreadScore>(std::move(spread));
}

}  // namespace kubestow::schedule
