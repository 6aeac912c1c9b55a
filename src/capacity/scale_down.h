#pragma once

#include <string>
#include <vector>

#include "capacity/outcome.h"
#include "workload/eviction.h"

namespace kubestow::capacity {

struct RemovedNode {
  std::shared_ptr<const Node> node;
  Cost cost = 0;
};

struct KeptNode {
  std::shared_ptr<const Node> node;
  std::string reason;
};

struct ScaleDown {
  std::vector<RemovedNode> removed;  // in the order in which to drain them
  std::vector<KeptNode> kept;
};

struct ScaleDownOptions {
  bool may_replace = false;
  std::optional<std::vector<NodeId>>
      candidates;  // in the order in which to try them; default: emptiest first
  workload::EvictionPolicy rules;
};

// Removes nodes one at a time, or replaces them with cheaper ones, for as long as all their pods land
// elsewhere. The pods that move are appended to the outcome's placed pods.
ScaleDown scale_down(ClusterFork& fork, Outcome& outcome, const ScaleDownOptions& options);

}  // namespace kubestow::capacity
