#pragma once

#include <span>
#include <vector>

#include "model/profile.h"
#include "schedule/domain_counts.h"

namespace kubestow::schedule {

// A set of feasible nodes that get the same score from every RuleScore.
struct NodeClass {
  NodeSet nodes;
  double raw = 0;              // the raw score of the plugin that is being run
  PerScorePlugin<int> scores;  // the normalised scores of the plugins that have run
};

// A partition of the feasible nodes, which each RuleScore refines. A score's arithmetic then runs once for
// each class instead of once for each node.
class NodeClasses {
 public:
  // Starts again with one class that holds all the feasible nodes.
  void reset(const NodeSet& feasible);

  // Adds `amount` to the raw score of `nodes`, and splits each class that is only partly among them.
  void add(const NodeSet& nodes, double amount) {
    refine([&](std::size_t index) {
      if (NodeClass* inside = take(index, nodes)) inside->raw += amount;
    });
  }

  // Adds `amount(count)` to the raw score of each node that has the topology label of `counts`, where `count`
  // is that of the node's domain.
  template <typename Amount>
  void add(DomainCounts& counts, Amount amount) {
    const std::vector<DomainCounts::Level>& levels = counts.levels();
    const NodeSet& labelled = counts.topology().labelled();
    add(labelled, 0);
    refine([&](std::size_t index) {
      if (!classes_[index].nodes.intersects(labelled)) return;
      for (const DomainCounts::Level& level : levels) {
        NodeClass* inside = take(index, level.nodes);
        if (inside != nullptr) inside->raw += amount(level.count);
        if (inside == &classes_[index]) return;
      }
      classes_[index].raw += amount(0);
    });
  }

  [[nodiscard]] std::span<NodeClass> all() { return std::span(classes_).first(size_); }

 private:
  // Visits the classes that exist at the start of the call, and not those that the visits split off.
  template <typename Visit>
  void refine(Visit visit) {
    for (std::size_t index = 0, before = size_; index < before; ++index) visit(index);
  }

  // Returns the part of a class that lies in `nodes`: null if there is none, the class itself if all of it
  // does, and otherwise a new class that is split from it.
  NodeClass* take(std::size_t index, const NodeSet& nodes);

  std::vector<NodeClass> classes_;  // never shrinks, so that the sets' memory is reused
  std::size_t size_ = 0;
};

}  // namespace kubestow::schedule
