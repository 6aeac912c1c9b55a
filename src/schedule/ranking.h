#pragma once

#include <optional>
#include <vector>

#include "schedule/scores/score.h"

namespace kubestow::schedule {

// The weighted score that each plugin gives to one node, and their total.
struct ScoreBreakdown {
  NodeId node{};
  PerScorePlugin<std::optional<int>> weighted;  // empty for a plugin that is skipped
  int total = 0;
};

// All the score plugins for one pod. A node's total is the sum of two parts. Its own total comes from the
// NodeScore plugins and is kept in a column, of which a bind changes one entry. Its rule total comes from the
// RuleScore plugins and is worked out once for each NodeClass.
//
// To find one best node, the column may hold upper bounds. The node with the highest bound is then scored
// exactly, and it wins only if its score equals the bound, in which case no other node can beat it.
class Ranking {
 public:
  explicit Ranking(const IncomingPod& incoming);

  void apply(const Change& change);

  // Returns a node with the highest total. A tie goes to the first node from index `start` on, wrapping
  // around. `feasible` must not be empty.
  NodeId best(const NodeSet& feasible, std::size_t start);
  // Returns all the nodes that tie for the highest total.
  NodeSet all_best(const NodeSet& feasible);
  // Returns the exact scores of every feasible node, in the order of their ids.
  std::vector<ScoreBreakdown> score_all(const NodeSet& feasible);
  using RatedClasses = absl::InlinedVector<std::pair<int, const NodeClass*>, 8>;
  // Returns the classes of the feasible nodes with their rule totals, the highest first. The result is valid
  // until the next call of a method that takes `feasible`.
  const RatedClasses& by_rule_total(const NodeSet& feasible);
  // Returns the exact weighted sum of the node's NodeScore plugins.
  int own_total(NodeId node) {
    fill_column(Column::exact);
    return node_totals_[index_of(node)];
  }
  void list_domain_rules(std::vector<DomainRule>& domain_rules) const;

  // The next three methods combine what the scores declare. RuleScore and NodeScore explain each declaration.
  [[nodiscard]] bool reads_anything() const { return reads_anything_; }
  // Nodes are ranked alike if they agree on this key, on own_total(), on their resources and on the
  // DomainRules' counts. An empty result means that the node is equivalent to no other.
  [[nodiscard]] std::optional<std::uint64_t> node_key(NodeId node) const;
  // Returns how far a node's total can move when pods that no DomainRule counts take this share, from 0 to 1,
  // of its resources. The result is empty if no bound is known.
  [[nodiscard]] std::optional<ScoreSwing> own_total_swing(double share) const;

 private:
  template <typename Score>
  using Plugins = absl::InlinedVector<std::pair<ScorePlugin, std::unique_ptr<Score>>, 5>;

  // What `node_totals_` holds. Under `bounds`, each entry is either exact or an upper bound.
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
  // Partitions the feasible nodes into `classes_` and scores each class. Returns which plugins ran.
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
