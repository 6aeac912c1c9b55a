#pragma once

#include <vector>

#include "capacity/estimates.h"

namespace kubestow::capacity {

// One way of choosing nodes greedily.
struct Strategy {
  IdVector<OfferingId, char> allowed;
  bool cheapest_node = false;  // rather than the best value for the pods that are waiting
};

// Orders pods by priority, then from the dearest down, keeping replicas together.
void sort_largest_first(std::vector<PodId>& pods, const schedule::Cluster& cluster, Estimates& estimates);

// Places the unbound pods one by one where they get an address, and adds a node whenever a pod fits
// nowhere but on a new one. All groups are on offer at each step, since a pod in one zone is what
// makes room for one in another. Returns the work done, in the units of Replayer::work.
std::int64_t grow_for(std::vector<PodId> stuck, ClusterFork& fork, Estimates& estimates,
                      const Strategy& strategy);

// False for a pod that is tied to an existing node, or that the scheduler would not place anyway.
bool could_use_new_node(schedule::Scheduler& scheduler, PodId pod);

}  // namespace kubestow::capacity
