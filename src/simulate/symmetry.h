#pragma once

#include <vector>

#include "simulate/state_loader.h"

namespace kubestow::simulate {

// What a search takes into account, and so must tell nodes apart by.
struct SymmetryOptions {
  // Which scores must be equal on the nodes of a class.
  enum class Scores : std::uint8_t {
    none,
    rules,  // those from rules, and the nodes' own scores to within `grain`
    all,    // every score, and the resource amounts from which scores are computed
  };
  Scores scores = Scores::all;
  // Under Scores::rules, the width of the bands into which the nodes' own scores are sorted. With 0, those
  // scores do not tell nodes apart.
  int grain = 0;
  bool measures_skew = false;  // whether end states are judged by their spread
  bool preempts = false;       // whether some run may preempt
  bool compares_nodes = true;  // if not, each node is a class of its own, which takes no time to work out
  bool merges = true;          // off only to test the merging
};

// Symmetry reduction: sorts the nodes into classes of interchangeable ones, so that a search need visit only
// one of the states that differ by swapping nodes of a class, or pods of a SlotClass.
//
// The claim is that two states with the same key lead to the same outcomes. Two nodes share a class only if,
// with the simulated pods taken off, they agree on all that a filter, a score, a controller or a property can
// read: the zone, whether the disruption hits them, which pods they admit, their room, their topology domains
// and the counts there, and the scores that the options name. Swapping two such nodes, with their simulated
// pods, turns each run into another run with the same outcome. So does swapping two pods of a slot class.
//
// A class is pooled if it does not even matter which pods share a node: each node has room for all the
// simulated pods, and no rule, score or controller looks at single nodes. A state's key then records only
// which pods are in the class.
//
// The premises are these:
// - Filters and scores read only what they declare (schedule/filters/plugin.h). A node that a plugin cannot
//   describe by a key gets a class of its own.
// - The search's PlacementOracle tells nodes apart by no more than the options say.
// - Hashes do not collide. Nodes and their contents are compared by 64-bit hashes, and states by 128-bit
//   keys.
class Symmetry {
 public:
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  // Loads the empty state.
  Symmetry(StateLoader& loader, const SymmetryOptions& options);

  // A hash that is equal for states that differ only by swapping nodes of a class or pods of a slot class, or
  // by the arrangement of pods within a pooled class.
  [[nodiscard]] Key key_of(const State& state) const;
  // Picks one node from each set of `nodes` that are of one class and have the same contents, and one from
  // each pooled class. Binding a pod to any of the others would give a state with the same key.
  [[nodiscard]] std::vector<NodeId> representatives(const schedule::NodeSet& nodes, const State& state) const;
  [[nodiscard]] std::size_t class_of(NodeId node) const {
    return index_of(node) < class_of_.size() ? class_of_[node]
                                             : class_count_ + index_of(node) - class_of_.size();
  }
  // The number of classes among the baseline's nodes. Each node that a run adds is a further class of its
  // own.
  [[nodiscard]] std::size_t class_count() const { return class_count_; }
  [[nodiscard]] bool merges() const { return merges_; }

 private:
  [[nodiscard]] bool is_pooled(NodeId node) const { return pooled_nodes_.contains(node); }
  // Sets `contents_` to a hash of the simulated pods on each node. Nodes without such pods are left out. So
  // are the nodes of pooled classes, whose pods go to `on_other_pod` along with those that have no node.
  template <typename OnOtherPod>
  void find_contents(const State& state, OnOtherPod on_other_pod) const;

  bool merges_;
  IdVector<NodeId, std::size_t> class_of_;
  std::size_t class_count_ = 0;
  schedule::NodeSet pooled_nodes_;
  std::vector<std::uint64_t>
      slot_hashes_;  // equal for the slots of one class, which makes them interchangeable
  // Scratch space for find_contents(). `sums_` is all zero between calls.
  mutable IdVector<NodeId, std::uint64_t> sums_;
  mutable std::vector<std::pair<NodeId, std::uint64_t>> contents_;
};

// The state before the disruption in which none of the simulated pods exists.
State empty_state(const StateLayout& layout);

}  // namespace kubestow::simulate
