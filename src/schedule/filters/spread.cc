#include "schedule/filters/plugin.h"
#include "schedule/spread_rules.h"

namespace kubestow::schedule {
namespace {

// The filter for one DoNotSchedule topology spread constraint. A pod's constraints are checked in the order
// in which it declares them.
class SpreadFilter final : public Filter {
 public:
  SpreadFilter(const IncomingPod& incoming, SpreadRule rule)
      : cluster_(incoming.cluster), rule_(std::move(rule)), counts_itself_(selects(incoming.id)) {}

  Reasons check(NodeId node) override {
    if (!rule_.counts.topology().labelled().contains(node)) return {{ReasonCode::spread_label_missing}};
    return rule_.counts.at(node) > fullest_allowed() ? Reasons{{ReasonCode::spread_skew}} : Reasons{};
  }

  void narrow(NodeSet& nodes) override {
    nodes &= rule_.counts.topology().labelled();
    const std::int64_t allowed = fullest_allowed();
    for (const DomainCounts::Level& level : rule_.counts.levels()) {
      if (level.count > allowed) nodes -= level.nodes;
    }
  }

  void apply(const Change& change) override { rule_.counts.apply(change); }

  void list_domain_rules(std::vector<DomainRule>& domain_rules) const override {
    domain_rules.push_back({DomainRule::Effect::limits_skew, &rule_.counts, &rule_.constraint});
  }

  // For preemption and nominated pods, kube-scheduler goes by the selector alone. It adjusts the count even
  // for a pod that it did not count, such as a terminating one.
  void suppose(const Change& change) override {
    if (selects(change.pod)) rule_.counts.add(change.node, change.sign, change.sign);
  }

 private:
  [[nodiscard]] bool selects(PodId pod) const {
    return rule_.query != nullptr && cluster_.counters().matches(*rule_.query, cluster_.state(pod).shape);
  }

  // Returns the most matching pods that a domain may have and still take the incoming pod.
  std::int64_t fullest_allowed() {
    return std::int64_t{rule_.floor()} + rule_.constraint.max_skew - (counts_itself_ ? 1 : 0);
  }

  const Cluster& cluster_;
  SpreadRule rule_;
  bool counts_itself_;
};

// The filter of kube-scheduler's PodTopologySpread plugin.
class SpreadPlugin final : public FilterPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    for (SpreadRule& rule : spread_rules(incoming, true).rules) {
      filters.push_back(std::make_unique<SpreadFilter>(incoming, std::move(rule)));
    }
  }

  [[nodiscard]] Reads reads(const Cluster& /*cluster*/, PodId /*pod*/) const override {
    return Reads::domain_counts;
  }

  [[nodiscard]] bool is_decided_by_arithmetic(const Cluster& cluster, PodId pod) const override {
    return !cluster.pod(pod).spec->has_hard_spread();
  }

  // Only a missing label is final, because more pods in the other domains can cure a skew.
  [[nodiscard]] bool is_final(ReasonCode code) const override {
    return code == ReasonCode::spread_label_missing;
  }
};

}  // namespace

std::unique_ptr<FilterPlugin> make_spread_plugin() { return std::make_unique<SpreadPlugin>(); }

}  // namespace kubestow::schedule
