#pragma once

#include <vector>

#include "simulate/state_loader.h"

namespace kubestow::simulate {

// What a search takes into account, and so must tell nodes apart by.
struct SymmetryOptions {
  enum class Scores : std::uint8_t {
    none,
    rules,  // those of the rules, and the nodes' own to within `grain`
    all,
  };
  Scores scores = Scores::all;
  int grain = 0;
  bool measures_skew = false;
  bool preempts = false;
  bool merges = true;  // off only to test the merging
};

// The classes of nodes that no pod of a cast can tell apart, once the cast's own pods are taken off.
class Symmetry {
 public:
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  // Changes what the stage shows.
  Symmetry(StateLoader& loader, const SymmetryOptions& options);

  // Equal for states that differ only by swapping nodes of a class, or pods of a role.
  [[nodiscard]] Key key_of(const State& state) const;
  // Leaves one of the nodes that are of one class and hold the same.
  [[nodiscard]] std::vector<NodeId> representatives(const schedule::NodeSet& nodes, const State& state) const;
  [[nodiscard]] std::size_t class_of(NodeId node) const {
    return index_of(node) < class_of_.size() ? class_of_[node]
                                             : pooled_.size() + index_of(node) - class_of_.size();
  }
  // Of the world's nodes. One that is added is a class of its own.
  [[nodiscard]] std::size_t class_count() const { return pooled_.size(); }
  [[nodiscard]] bool merges() const { return merges_; }

 private:
  [[nodiscard]] bool is_pooled(NodeId node) const {
    return class_of(node) < pooled_.size() && pooled_[class_of(node)];
  }
  // A hash of what each node holds, sorted by node. Nodes of pooled classes are left out.
  [[nodiscard]] std::vector<std::pair<NodeId, std::uint64_t>> contents(const State& state) const;
  [[nodiscard]] std::uint64_t hash_of(std::uint32_t slot, const State& state) const;

  const StateLayout& layout_;
  bool merges_;
  IdVector<NodeId, std::size_t> class_of_;
  std::vector<bool> pooled_;                      // it does not matter which of the class's pods share a node
  mutable IdVector<NodeId, std::uint64_t> sums_;  // scratch for contents(); all zero between calls
};

// With none of the cast's pods, before the event.
State empty_state(const StateLayout& layout);

}  // namespace kubestow::simulate
