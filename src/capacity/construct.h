#pragma once

#include <vector>

#include "capacity/estimates.h"

namespace kubestow::capacity {

// The settings for one greedy choice of nodes.
struct Strategy {
  IdVector<OfferingId, char> allowed;  // non-zero for the offerings that may be added
  // Whether to prefer the cheapest node, rather than the one with the best value for the waiting pods.
  bool cheapest_node = false;
  // Whether a NodePool gets the cheapest of the nodes that take the most, as Karpenter would launch it.
  bool pools_get_fewest_nodes = false;
};

// Sorts pods by descending priority, then daemon pods first, then by descending unit cost (see
// Estimates::ShapeFacts). Replicas stay together.
void sort_largest_first(std::vector<PodId>& pods, const schedule::Cluster& cluster, Estimates& estimates);

// Places the unbound pods one by one, largest first, on nodes that have an address for them, and adds a node
// whenever a pod fits only on a new one. Every allowed offering is considered at each step, because under a
// spread constraint a pod in one zone is what makes room for a pod in another. Pods that no node takes stay
// unbound. Returns the work done, in the units of Replayer::work().
std::int64_t grow_for(std::vector<PodId> stuck, ClusterFork& fork, Estimates& estimates,
                      const Strategy& strategy);

// Returns false for a pod that no new node can help: one that is tied to an existing node, that waits for its
// preemption victims to terminate, or that the scheduler would not place anyway.
bool could_use_new_node(schedule::Scheduler& scheduler, PodId pod);

}  // namespace kubestow::capacity
