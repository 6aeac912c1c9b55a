#pragma once

#include <map>

#include "capacity/plan.h"

// Scale-up for the live autoscaler. Real node groups have nodes that are still starting, and may choose the
// zones of new nodes themselves.
namespace kubestow::capacity {

// What the autoscaler knows about a node group beyond its registered nodes.
struct GroupState {
  int headroom = 0;  // how many more nodes may be ordered
  // The zone of each node that has been ordered but has not started, or "" where the zone is unknown.
  std::vector<std::string> upcoming_zones;
  // Whether the group accepts only a node count, and launches in whichever of its zones has the fewest nodes.
  bool picks_zone = true;
};
using GroupStates = std::map<std::string, GroupState>;  // by group name

// Sets each group's max_size to its existing and upcoming nodes plus its headroom. A group without a state
// gets no headroom. Call this before making a ClusterFork from the catalog.
void apply_headroom(Catalog& catalog, const GroupStates& states);

// Adds the groups' upcoming nodes to the fork. A node whose zone is unknown goes where its group would launch
// it.
void add_upcoming_nodes(ClusterFork& fork, const GroupStates& states);

// The result of plan_scale_up().
struct ScaleUp {
  std::vector<NewNode> nodes;
  std::vector<PodPtr> helped;   // the pods that would not run without the new nodes
  std::vector<StuckPod> stuck;  // the pods that do not run even with the new nodes
};

// Chooses at most `most_nodes` nodes to order for the unbound pods in `queue`, and leaves the cluster as it
// was. The fork's catalog must have been through apply_headroom() with the same `states`.
ScaleUp plan_scale_up(const ClusterFork& fork, const std::vector<PodId>& queue, const GroupStates& states,
                      int most_nodes);

}  // namespace kubestow::capacity
