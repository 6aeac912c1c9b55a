#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "capacity/plan.h"
#include "capacity/usage.h"
#include "schedule/diagnosis.h"

namespace kubestow::advise {

// How many more replicas of one workload fit, if no other workload grows and no pod is preempted.
struct Headroom {
  std::string workload;
  int replicas = 0;  // that it wants now
  int pending = 0;   // of those, the ones that find no place
  std::int64_t more = 0;
  std::optional<std::int64_t> more_with_growth;  // empty if nothing limits it
  std::int64_t more_after_zone_loss = 0;  // without growth, after the loss of the zone that leaves the fewest
  schedule::Blocker limit;                // what stops the next replica without growth
};

// The result of `kubestow capacity`.
struct CapacityReview {
  capacity::ClusterUsage usage;
  capacity::Cost current_cost = 0;  // of the nodes in the input
  std::size_t pending_pods = 0;
  std::vector<Headroom> headroom;  // in the order of the input
  Warnings warnings;
  // The pods and nodes that `usage` counts beyond the input. It has no costs and no diagnoses.
  capacity::Plan measured;
};

// Places the pending pods on the present nodes, and then measures the cluster. Retired nodes get their
// successors first. `is_asked` selects the workloads by Kind/namespace/name; an empty function selects all.
CapacityReview review_capacity(const Snapshot& snapshot,
                               const std::function<bool(const std::string&)>& is_asked, std::uint64_t seed);

}  // namespace kubestow::advise
