#pragma once

#include <map>

#include "capacity/plan.h"

// Planning for real node groups, which have nodes on their way and may pick their zones themselves.
namespace kubestow::capacity {

struct GroupState {
  int headroom = 0;                         // how many more nodes may be ordered
  std::vector<std::string> upcoming_zones;  // one for each node on its way; "" where that is not known
  // It takes only a count, and launches in whichever of its zones has the fewest nodes.
  bool picks_zone = true;
};
using GroupStates = std::map<std::string, GroupState>;

// Before a Growth is made of it. A group without a state gets no headroom.
void apply_headroom(Catalog& catalog, const GroupStates& states);

void add_upcoming_nodes(ClusterFork& fork, const GroupStates& states);

struct ScaleUp {
  std::vector<NewNode> nodes;
  std::vector<PodPtr> helped;  // pods that would not run without them
  std::vector<StuckPod> stuck;
};

// The nodes to order for these unbound pods, `most_nodes` at most. It leaves the cluster as it was.
ScaleUp plan_scale_up(const ClusterFork& fork, const std::vector<PodId>& queue, const GroupStates& states,
                      int most_nodes);

}  // namespace kubestow::capacity
