#pragma once

#include <optional>
#include <vector>

#include "schedule/scores/score.h"

namespace kubestow::schedule {

struct NodeScores {
  NodeId node{};
  PerScorePlugin<std::optional<int>> weighted;  // empty for a plugin that is skipped
  int total = 0;
};

// All the scores for one pod. The scores that depend on the node alone are kept in a column, of which
// a bind changes one entry; the others are worked out per class of nodes. To find one best node, upper bounds
// will do in that column, as long as the winner's turns out to be its score.
class Ranking {
 public:
  explicit Ranking(const IncomingPod& incoming);

  void apply(const Change& change);

  // A node with the highest total; of several, the first from `start` on. `feasible` is not empty.
  NodeId best(const NodeSet& feasible, std::size_t start);
  NodeSet all_best(const NodeSet& feasible);
  std::vector<NodeScores> score_all(const NodeSet& feasible);
  // A node's total is that of its class, from the rules, plus its own. Valid until the next call.
  using RatedClasses = std::vector<std::pair<int, const NodeClass*>>;
  const RatedClasses& by_rule_total(const NodeSet& feasible);
  int own_total(NodeId node) {
    fill_column(Column::exact);
    return node_totals_[index_of(node)];
  }
  void list_domain_rules(std::vector<DomainRule>& domain_rules) const;

  // These three combine what the scores declare; RuleScore and NodeScore explain each declaration.
  [[nodiscard]] bool reads_anything() const { return reads_anything_; }
  // Nodes that agree on this key, on own_total(), on their resources and on the DomainRules' counts are
  // ranked alike.
  [[nodiscard]] std::optional<std::uint64_t> node_key(NodeId node) const;
  // How far a node's total can move when pods that no DomainRule counts take this share of its resources.
  [[nodiscard]] std::optional<ScoreSwing> own_total_swing(double share) const;

 private:
  template <typename Score>
  using Plugins = std::vector<std::pair<ScorePlugin, std::unique_ptr<Score>>>;

  enum class Column : std::uint8_t { unfilled, bounds, exact };

  template <typename Score>
  void add(ScorePlugin plugin, std::unique_ptr<Score> score);
  void fill_column(Column at_least) {
    if (column_ < at_least) refill_column(at_least);
  }
  void refill_column(Column precision);
  void rescore(kernel::Range range);
  void rescore_around(NodeId node);
  NodeId best_by_column(const NodeSet& feasible, std::size_t start);
  PerScorePlugin<bool> rate_classes(const NodeSet& feasible);

  const PerScorePlugin<int>& weights_;
  Plugins<NodeScore> node_scores_;
  Plugins<RuleScore> rule_scores_;
  bool reads_anything_ = false;
  Column column_ = Column::unfilled;
  std::vector<std::int32_t> node_totals_;
  std::vector<std::int32_t> peaks_;
  NodeClasses classes_;
  RatedClasses by_rule_total_;
};

}  // namespace kubestow::schedule
