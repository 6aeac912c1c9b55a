#pragma once

#include <vector>

#include "capacity/removal_blockers.h"

namespace kubestow::capacity {

// An existing node that scale-down removes, and the cost that this saves.
struct RemovedNode {
  std::shared_ptr<const Node> node;
  Cost cost = 0;
  std::vector<PodPtr> evictions;  // its pods, in the order in which they are proved to land
};

// A node that scale-down cannot remove, and the reason in words for the user.
struct KeptNode {
  std::shared_ptr<const Node> node;
  std::string reason;
  KeptFor kind{};
  Cost cost = 0;
  bool waits_for_budget = false;  // whether one of its pods has a disruption budget that may soon allow more
};

// Nodes that go together, with those that are added for them. A user can stop after any step.
struct ScaleDownStep {
  std::vector<NewNode> added;
  std::size_t removed = 0;  // how many of the next nodes of ScaleDown::removed
  std::size_t evictions = 0;
  Cost saving = 0;
};

// The result of scale_down().
struct ScaleDown {
  std::vector<RemovedNode> removed;  // in the order in which to drain them
  std::vector<ScaleDownStep> steps;
  std::vector<KeptNode> kept;
};

// Removes nodes, or lets one or several give way to cheaper ones, for as long as their pods are proved to be
// replaced elsewhere. The replacements are appended to the outcome's placed pods, under the names of the pods
// that they replace. docs/scale-down.md lists what keeps a node.
ScaleDown scale_down(ClusterFork& fork, Outcome& outcome, const ScaleDownOptions& options);

}  // namespace kubestow::capacity
