#pragma once

#include <functional>

#include "simulate/state_loader.h"
#include "simulate/unplaced_load.h"

namespace kubestow::simulate {

// What the moving pods of a scenario can do to one pending pod.
struct Competition {
  const UnplacedLoad& load;
  std::int64_t moving_pods;  // of all participants, each as often as it may move
  int closable_nodes;        // how many nodes their conflicts can close to the pod
  std::function<int(const schedule::DomainRule&)> counted_by;  // how many of them one of its rules counts
};

// Whether it is proved that no run ends with the pod pending, thanks to the autoscaler.
//
// The premise is that the planner adds a node for any pod that fits a new one, as long as the node group can
// grow. An offering suits the pod if a fresh node of it takes the pod wherever the moving pods are, which
// allows only rules for which each node is a domain of its own. Either of these then gives the proof.
// - A group with a suitable offering cannot fill up, as it has headroom for two nodes for each moving pod. A
//   pod with a hard zone spread needs such an offering in every zone, since any of them may be the emptiest.
// - All the offerings of a group suit the pod, and the moving pods cannot fill the nodes that it would have
//   at its maxSize. It either has those nodes, and one of them has room, or it can still grow.
//
// Subnets could stand in the way, and so rule the proof out. The loaded state must have only the fixed pods,
// and the place of the pod's volumes must be known.
bool is_sure_of_a_new_node(StateLoader& loader, PodId pod, const Competition& competition);

}  // namespace kubestow::simulate
