#pragma once

#include <functional>
#include <vector>

#include "simulate/state_layout.h"
#include "simulate/unplaced_load.h"

namespace kubestow::simulate {

// Which nodes StaticBounds may count on in an upgrade, where they come and go.
//
// Its state has every old node, uncordoned, beside its replacement and the procedure's sure surge. No run has
// all of these at once, so a proof of room is made for each stage of the upgrade, with the nodes that stand
// for that stage.
// - At the end, the replacements are there, and no other node of the group.
// - Where old nodes stay open, each place in the group has its old node or its new one. It counts as the
//   lesser of the two. Only as many places as may be unavailable have neither.
// - Where all old nodes are cordoned at the start, a place has its new node, or else its old node still holds
//   its pods, which then need no room. It counts as the lesser of the new node's room and those pods' weight.
//   The sure surge is there too. Once the last old node has gone, the group has at least the nodes that it
//   ends with.
// - A node that is reimaged is its own replacement. Where the planner picks the new nodes, none counts.
class UpgradeBounds {
 public:
  // The nodes that one stage is sure to have, and how many of them may be missing after all.
  struct Stage {
    schedule::NodeSet nodes;
    UnplacedLoad::Weights weights;
    int unavailable = 0;
  };

  // Adds the nodes to the state of the bounds.
  UpgradeBounds(const StateLayout& layout, State& state);

  // Returns the stages for a pod with these candidates and weights in that state. `waits_in_place` tells
  // of a slot whether its pod is part of the weights, and still where the input has it when the upgrade
  // begins.
  [[nodiscard]] std::vector<Stage> stages(const schedule::NodeSet& candidates,
                                          const UnplacedLoad::Weights& weights, bool only_at_end,
                                          const std::function<bool(std::uint32_t)>& waits_in_place) const;

 private:
  const StateLayout& layout_;
  const Procedure& procedure_;
  std::vector<std::pair<NodeId, NodeId>> old_and_new_;
  schedule::NodeSet surge_;
  bool may_preempt_on_cordoned_nodes_;
};

}  // namespace kubestow::simulate
