#include "schedule/scores/score.h"

namespace kubestow::schedule {
namespace {

// The score of the TaintToleration and NodeAffinity plugins. It sums weights over fixed sets of nodes, and
// scales the largest sum to 100.
class PreferenceScore final : public RuleScore {
 public:
  PreferenceScore(ScorePlugin plugin, bool less_is_better)
      : plugin_(plugin), less_is_better_(less_is_better) {}

  void add(const NodeSet& nodes, int weight) { sets_.emplace_back(nodes, weight); }

  bool rate(const NodeSet& /*feasible*/, NodeClasses& classes) override {
    for (const auto& [nodes, weight] : sets_) classes.add(nodes, weight);
    int highest = 0;
    for (const NodeClass& each : classes.all()) highest = std::max(highest, static_cast<int>(each.raw));
    for (NodeClass& each : classes.all()) {
      const int share = highest == 0 ? 0 : 100 * static_cast<int>(each.raw) / highest;
      each.scores[plugin_] = less_is_better_ ? 100 - share : share;
    }
    return true;
  }

  [[nodiscard]] Reads reads() const override { return Reads::node; }
  [[nodiscard]] std::optional<std::uint64_t> node_key(NodeId node) const override {
    std::uint64_t sum = 0;
    for (const auto& [nodes, weight] : sets_)
      sum += nodes.contains(node) ? static_cast<std::uint64_t>(weight) : 0;
    return sum;
  }

 private:
  ScorePlugin plugin_;
  bool less_is_better_;
  std::vector<std::pair<NodeSet, int>> sets_;
};

}  // namespace

std::unique_ptr<RuleScore> make_taints_score(const IncomingPod& incoming) {
  auto score = std::make_unique<PreferenceScore>(ScorePlugin::taints, true);
  for (const auto& [taint, nodes] : incoming.cluster.nodes().by_taint()) {
    if (taint.effect == TaintEffect::prefer_no_schedule && !tolerates(incoming.spec.tolerations, taint)) {
      score->add(nodes, 1);
    }
  }
  return score;
}

std::unique_ptr<RuleScore> make_node_affinity_score(const IncomingPod& incoming) {
  std::unique_ptr<PreferenceScore> score;
  for (const NodeAffinity* affinity : {&incoming.profile.added_affinity, &incoming.spec.node_affinity}) {
    for (const PreferredNodes& preferred : affinity->preferred) {
      if (!score) score = std::make_unique<PreferenceScore>(ScorePlugin::node_affinity, false);
      score->add(incoming.cluster.nodes().matching(preferred.nodes), preferred.weight);
    }
  }
  return score;
}

}  // namespace kubestow::schedule
