#include "capacity/patterns.h"

#include <absl/algorithm/container.h>

#include <random>
#include <set>

#include "capacity/linear_program.h"

namespace kubestow::capacity {
namespace {

// The most rounds of column generation for the first solve, and for each solve after nodes have been taken.
constexpr int kRoundsAtFirst = 150;
constexpr int kRoundsLater = 6;
constexpr int kFillingsPerOffering = 12;
// Once the remaining pods need no more than this many nodes, they are left to the caller.
constexpr double kNodesLeftOver = 4;

// Implements cut_into_nodes(). Both the search for new patterns and the rounding to whole nodes are
// heuristics.
class PatternGenerator {
 public:
  PatternGenerator(const std::vector<PodClass>& classes, const ClusterFork& base, const Estimates& estimates)
      : classes_(classes), catalog_(base.catalog()), estimates_(estimates) {
    for (const PodClass& each : classes) wanted_.push_back(each.count());
    for (std::size_t group = 0; group < catalog_.groups.size(); ++group)
      headroom_.add(base.headroom(static_cast<GroupId>(group)));
    for (const OfferingId offering : estimates.offerings())
      dearest_ = std::max(dearest_, in_currency(catalog_.offerings[offering].cost));
  }

  // Takes the whole nodes of the program's solution, or else one node of the pattern with the largest
  // fraction, and solves again for the remaining pods.
  std::vector<Pattern> run() {
    std::vector<Pattern> taken;
    for (int rounds = kRoundsAtFirst;; rounds = kRoundsLater) {
      std::vector<std::pair<double, Pattern>> mix = best_mix(rounds);
      absl::c_stable_sort(mix, [](const auto& a, const auto& b) { return a.first > b.first; });
      if (absl::c_accumulate(mix, 0.0, [](double sum, const auto& each) { return sum + each.first; }) <=
          kNodesLeftOver)
        return taken;
      const std::size_t before = taken.size();
      for (const auto& [nodes, pattern] : mix) {
        const int whole = std::max(static_cast<int>(nodes + 1e-6), taken.size() == before ? 1 : 0);
        for (int copy = 0; copy < whole; ++copy) take(trimmed(pattern), taken);
      }
      if (taken.size() == before) return taken;
    }
  }

 private:
  // Returns the pattern with each count cut down to the pods that still need a node.
  [[nodiscard]] Pattern trimmed(Pattern pattern) const {
    for (auto& [index, count] : pattern.counts) count = std::min(count, wanted_[index]);
    std::erase_if(pattern.counts, [](const auto& entry) { return entry.second == 0; });
    return pattern;
  }

  void take(Pattern pattern, std::vector<Pattern>& taken) {
    int& headroom = headroom_[catalog_.offerings[pattern.offering].group];
    if (pattern.counts.empty() || headroom == 0) return;
    --headroom;
    for (const auto& [index, count] : pattern.counts) wanted_[index] -= count;
    taken.push_back(std::move(pattern));
  }

  [[nodiscard]] int group_row(OfferingId offering) const {
    return static_cast<int>(classes_.size() + index_of(catalog_.offerings[offering].group));
  }

  // Solves for the remaining pods with up to `rounds` rounds of column generation, and returns each pattern
  // in use with its fractional number of nodes. The result is empty if the solver fails, or if the first
  // solve leaves a pod out.
  std::vector<std::pair<double, Pattern>> best_mix(int rounds) {
    LinearProgram program;
    for (const int count : wanted_) program.add_row(count, LinearProgram::kNoBound);
    for (const int nodes : headroom_) program.add_row(-LinearProgram::kNoBound, nodes);
    // Leaving a pod out is allowed at a cost above any node's, so that the program is always feasible.
    const int first_pattern = static_cast<int>(classes_.size());
    for (int row = 0; row < first_pattern; ++row) program.add_column(10 * dearest_ + 1, {{row, 1}});
    std::set<Pattern> known;
    std::vector<Pattern> columns;
    const auto add_pattern_column = [&](const Pattern& pattern) {
      if (pattern.counts.empty() || !known.insert(pattern).second) return;
      LinearProgram::Entries entries(pattern.counts.begin(), pattern.counts.end());
      entries.emplace_back(group_row(pattern.offering), 1);
      program.add_column(in_currency(catalog_.offerings[pattern.offering].cost), entries);
      columns.push_back(pattern);
    };
    for (const Pattern& pattern : pool_) add_pattern_column(trimmed(pattern));
    if (!program.solve()) return {};
    for (int round = 0, idle_rounds = 0; round < rounds && idle_rounds < 3; ++round) {
      const std::size_t before = columns.size();
      for (const Pattern& pattern : promising_patterns(program)) add_pattern_column(pattern);
      idle_rounds = columns.size() == before ? idle_rounds + 1 : 0;
      if (!program.solve()) return {};
    }
    for (int column = 0; column < first_pattern; ++column) {
      if (program.value(column) > 1e-6 && rounds == kRoundsAtFirst) return {};
    }
    std::vector<std::pair<double, Pattern>> mix;
    pool_.clear();
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const double nodes = program.value(first_pattern + static_cast<int>(index));
      if (nodes > 1e-6) mix.emplace_back(nodes, columns[index]);
      if (nodes > 1e-6 || gain(columns[index], program) >
                              -0.03 * in_currency(catalog_.offerings[columns[index].offering].cost))
        pool_.push_back(columns[index]);
    }
    return mix;
  }

  // Returns the pattern's value at the program's dual prices, less the cost of its node. This is the negated
  // reduced cost, so a pattern with a positive gain can improve the solution.
  [[nodiscard]] double gain(const Pattern& pattern, const LinearProgram& program) const {
    double net_value =
        program.price(group_row(pattern.offering)) - in_currency(catalog_.offerings[pattern.offering].cost);
    for (const auto& [index, count] : pattern.counts)
      net_value += count * program.price(static_cast<int>(index));
    return net_value;
  }

  // Returns the best of several random fillings of each offering, if its gain is positive.
  std::vector<Pattern> promising_patterns(const LinearProgram& program) {
    std::vector<Pattern> patterns;
    for (const OfferingId offering : estimates_.offerings()) {
      std::optional<Pattern> best;
      double most = 1e-6;
      for (int attempt = 0; attempt < kFillingsPerOffering; ++attempt) {
        Pattern pattern = random_filling(offering, program);
        if (const double gained = gain(pattern, program); gained > most) {
          most = gained;
          best = std::move(pattern);
        }
      }
      if (best) patterns.push_back(std::move(*best));
    }
    return patterns;
  }

  double random_share() { return static_cast<double>(random_()) / std::minstd_rand::max(); }

  // Fills one node greedily by dual price per unit of size, where a pod's size weighs the resources at
  // random.
  Pattern random_filling(OfferingId offering, const LinearProgram& program) {
    Room room = estimates_.room(offering);
    IdVector<ResourceId, double> weights;
    for (const std::int64_t amount : room)
      weights.add(random_share() * random_share() / static_cast<double>(std::max<std::int64_t>(amount, 1)));
    const double noise = 0.3 * random_share();
    std::vector<std::pair<double, std::size_t>> order;
    for (std::size_t index = 0; index < classes_.size(); ++index) {
      const double price = program.price(static_cast<int>(index));
      if (wanted_[index] == 0 || price <= 0 || classes_[index].facts->copies[offering] == 0) continue;
      double size = 0;
      for (const auto& [resource, amount] : classes_[index].facts->requests)
        size += weights[resource] * static_cast<double>(amount);
      order.emplace_back(size * (1 + noise * random_share()) / price, index);
    }
    absl::c_sort(order);
    std::vector<int> counts(classes_.size());
    // The first pass takes only some of each class, which leaves room for pods that complement them.
    for (const bool fill_up : {false, true}) {
      for (const auto& [rank, index] : order) {
        const Estimates::ShapeFacts& facts = *classes_[index].facts;
        int count =
            copies_in(room, facts.requests, std::min(wanted_[index], facts.copies[offering]) - counts[index]);
        if (count == 0) continue;
        if (!fill_up && random_() % 2 == 0)
          count = 1 + static_cast<int>(random_() % static_cast<unsigned>(count));
        counts[index] += count;
        for (const auto& [resource, amount] : facts.requests) room[resource] -= count * amount;
      }
    }
    Pattern pattern{offering, {}};
    for (std::size_t index = 0; index < counts.size(); ++index) {
      if (counts[index] > 0) pattern.counts.emplace_back(index, counts[index]);
    }
    return pattern;
  }

  const std::vector<PodClass>& classes_;
  const Catalog& catalog_;
  const Estimates& estimates_;
  std::vector<int> wanted_;  // the pods of each class that still need a node
  IdVector<GroupId, int> headroom_;
  double dearest_ = 0;         // the highest price of any offering
  std::vector<Pattern> pool_;  // the used and nearly useful patterns, which seed the next solve
  std::minstd_rand random_;
};

}  // namespace

std::vector<Pattern> cut_into_nodes(const std::vector<PodClass>& classes, const ClusterFork& base,
                                    const Estimates& estimates) {
  return PatternGenerator(classes, base, estimates).run();
}

}  // namespace kubestow::capacity
