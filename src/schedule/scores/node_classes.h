#pragma once

#include <span>
#include <vector>

#include "model/profile.h"
#include "schedule/domain_counts.h"

namespace kubestow::schedule {

// Feasible nodes that no rule's score tells apart.
struct NodeClass {
  NodeSet nodes;
  double raw = 0;              // of the rule that is being scored
  PerScorePlugin<int> scores;  // normalised, of the rules that are done
};

// A partition of the feasible nodes, which each rule refines. A rule's arithmetic then runs once per
// class instead of once per node.
class NodeClasses {
 public:
  void reset(const NodeSet& feasible);

  // Adds `amount` to the raw score of `nodes`.
  void add(const NodeSet& nodes, double amount) {
    refine([&](std::size_t index) {
      if (NodeClass* inside = take(index, nodes)) inside->raw += amount;
    });
  }

  // Adds `amount(count)` to the raw score of each node that has the label of `counts`.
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
  // Visits the classes that exist now, and not those that the visits split off.
  template <typename Visit>
  void refine(Visit visit) {
    for (std::size_t index = 0, before = size_; index < before; ++index) visit(index);
  }

  // The part of a class that lies in `nodes`: null, the class itself, or a new one split from it.
  NodeClass* take(std::size_t index, const NodeSet& nodes);

  std::vector<NodeClass> classes_;  // never shrinks, so that the sets' memory is reused
  std::size_t size_ = 0;
};

}  // namespace kubestow::schedule
