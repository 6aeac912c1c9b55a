#include "schedule/ranking.h"

#include <absl/algorithm/container.h>

#include <cmath>

#include "model/hashing.h"

namespace kubestow::schedule {

Ranking::Ranking(const IncomingPod& incoming)
    : weights_(incoming.profile.weights),
      node_totals_(incoming.cluster.resources().padded_size()),
      peaks_(node_totals_.size() / NodeSet::kWordBits) {
#define SCORE(name, ...) \
  if (weights_[ScorePlugin::name] != 0) add(ScorePlugin::name, make_##name##_score(incoming));
#include "model/score_plugins.def"
}

template <typename Score>
void Ranking::add(ScorePlugin plugin, std::unique_ptr<Score> score) {
  if (!score) return;
  reads_anything_ = reads_anything_ || score->reads() == Reads::anything;
  if constexpr (std::is_same_v<Score, NodeScore>) {
    node_scores_.emplace_back(plugin, std::move(score));
  } else {
    rule_scores_.emplace_back(plugin, std::move(score));
  }
}

std::optional<std::uint64_t> Ranking::node_key(NodeId node) const {
  if (reads_anything_) return std::nullopt;
  std::uint64_t key = 0;
  for (const auto& [plugin, score] : rule_scores_) {
    if (score->reads() == Reads::domain_counts) continue;
    const std::optional<std::uint64_t> own = score->node_key(node);
    if (!own) return std::nullopt;
    key = stable_mix(key, *own);
  }
  return key;
}

std::optional<ScoreSwing> Ranking::own_total_swing(double share) const {
  const auto follows_load = [](const auto& entry) { return entry.second->reads() == Reads::free_resources; };
  if (reads_anything_ || absl::c_any_of(rule_scores_, follows_load)) return std::nullopt;
  const auto percent = static_cast<int>(std::ceil(100 * std::min(share, 1.0)));
  ScoreSwing total;
  for (const auto& [plugin, score] : node_scores_) {
    const std::optional<ScoreSwing> swing = score->swing(percent);
    if (!swing) return std::nullopt;
    total.fall += weights_[plugin] * swing->fall;
    total.rise += weights_[plugin] * swing->rise;
  }
  return share == 0 ? ScoreSwing{} : total;
}

void Ranking::refill_column(Column precision) {
  column_ = precision;
  if (precision == Column::exact) return rescore({0, node_totals_.size()});
  for (const auto& [plugin, score] : node_scores_)
    score->add_bounds_to(node_totals_.data(), node_totals_.size(), weights_[plugin]);
  kernel::update_peaks(node_totals_.data(), {0, node_totals_.size()}, peaks_.data());
}

void Ranking::rescore(kernel::Range range) {
  std::fill(node_totals_.data() + range.begin, node_totals_.data() + range.end, 0);
  for (const auto& [plugin, score] : node_scores_)
    score->add_to(node_totals_.data(), range, weights_[plugin]);
  kernel::update_peaks(node_totals_.data(), range, peaks_.data());
}

void Ranking::rescore_around(NodeId node) {
  const std::size_t block = index_of(node) / kernel::kBlock * kernel::kBlock;
  rescore({block, block + kernel::kBlock});
}

void Ranking::apply(const Change& change) {
  if (column_ != Column::unfilled) rescore_around(change.node);
  for (const auto& [plugin, score] : rule_scores_) score->apply(change);
}

PerScorePlugin<bool> Ranking::rate_classes(const NodeSet& feasible) {
  PerScorePlugin<bool> ran;
  classes_.reset(feasible);
  for (const auto& [plugin, score] : rule_scores_) {
    ran[plugin] = score->rate(feasible, classes_);
    for (NodeClass& each : classes_.all()) each.raw = 0;
  }
  return ran;
}

void Ranking::list_domain_rules(std::vector<DomainRule>& domain_rules) const {
  for (const auto& [plugin, score] : rule_scores_) score->list_domain_rules(domain_rules);
}

const Ranking::RatedClasses& Ranking::by_rule_total(const NodeSet& feasible) {
  rate_classes(feasible);
  by_rule_total_.erase(by_rule_total_.begin(), by_rule_total_.end());  // keeps the memory
  for (const NodeClass& each : classes_.all()) {
    by_rule_total_.emplace_back(absl::c_inner_product(each.scores.values, weights_.values, 0), &each);
  }
  absl::c_sort(by_rule_total_, std::greater());
  return by_rule_total_;
}

NodeId Ranking::best(const NodeSet& feasible, std::size_t start) {
  // Identical nodes all have the same loose bound, and correcting them one block at a time would be slow.
  // After this many loose bounds, the whole column is scored exactly.
  constexpr int kMostOverrated = 8;
  by_rule_total(feasible);
  for (int overrated = 0;; ++overrated) {
    fill_column(overrated < kMostOverrated ? Column::bounds : Column::exact);
    const NodeId node = best_by_column(feasible, start);
    const int bound = node_totals_[index_of(node)];
    if (column_ == Column::bounds) rescore_around(node);
    if (node_totals_[index_of(node)] == bound) return node;
  }
}

NodeId Ranking::best_by_column(const NodeSet& feasible, std::size_t start) {
  const kernel::ScoreColumn column{node_totals_.data(), peaks_.data()};
  const int ceiling = kernel::highest_score(column, feasible.words());
  const auto distance = [&](std::size_t node) {
    return node >= start ? node - start : node + node_totals_.size() - start;
  };
  int best_total = -1;
  std::size_t best_node = 0;
  for (const auto& [rule_total, each] : by_rule_total_) {
    // The classes are sorted by rule total, so if this one cannot reach the best total, no later one can.
    if (rule_total + ceiling < best_total) break;
    const int highest =
        by_rule_total_.size() == 1 ? ceiling : kernel::highest_score(column, each->nodes.words());
    if (rule_total + highest < best_total) continue;
    const std::size_t node = kernel::find_score(column, each->nodes.words(), highest, start);
    if (rule_total + highest > best_total || distance(node) < distance(best_node)) best_node = node;
    best_total = rule_total + highest;
  }
  return static_cast<NodeId>(best_node);
}

NodeSet Ranking::all_best(const NodeSet& feasible) {
  NodeSet nodes;
  int best_total = std::numeric_limits<int>::min();
  for (const auto& rated : by_rule_total(feasible)) {
    rated.second->nodes.for_each([&](NodeId node) {
      const int total = rated.first + own_total(node);
      if (total > best_total) nodes.clear();
      best_total = std::max(best_total, total);
      if (total == best_total) nodes.insert(node);
    });
  }
  return nodes;
}

std::vector<ScoreBreakdown> Ranking::score_all(const NodeSet& feasible) {
  std::vector<ScoreBreakdown> all;
  if (feasible.empty()) return all;
  const PerScorePlugin<bool> ran = rate_classes(feasible);
  for (const NodeClass& each : classes_.all()) {
    ScoreBreakdown scores;
    for (const auto& [plugin, score] : rule_scores_) {
      if (ran[plugin]) scores.weighted[plugin] = weights_[plugin] * each.scores[plugin];
    }
    const int rule_total = absl::c_inner_product(each.scores.values, weights_.values, 0);
    each.nodes.for_each([&](NodeId node) {
      all.push_back({node, scores.weighted, rule_total + own_total(node)});
    });
  }
  for (const auto& [plugin, score] : node_scores_) {
    std::vector<std::int32_t> column(node_totals_.size());
    score->add_to(column.data(), {0, column.size()}, weights_[plugin]);
    for (ScoreBreakdown& scores : all) scores.weighted[plugin] = column[index_of(scores.node)];
  }
  absl::c_sort(all, [](const ScoreBreakdown& a, const ScoreBreakdown& b) { return a.node < b.node; });
  return all;
}

}  // namespace kubestow::schedule
