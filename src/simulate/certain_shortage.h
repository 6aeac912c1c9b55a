#pragma once

#include "simulate/static_bounds.h"

// Two proofs that no run places all the pods that a participant needs. Both count against the fixed pods
// alone, as other moving pods can only take room away. The state of `bounds` must be loaded, and false means
// "not proved".
namespace kubestow::simulate {

// Whether the nodes hold fewer pods than a rollout, an outage or a drain makes the participant need.
//
// The premises are that no node is added, and that the pods are certain to be needed: all the new ones of a
// rollout, each missing replica, and a replacement for each pod that is lost, or that is drained with no
// budget to hold it.
bool lacks_room(StaticBounds& bounds, std::size_t participant);

// Whether a hard zone spread keeps the last replacement out after the loss of a zone, however much room there
// is and whichever pods are preempted.
//
// The lost zone stays a domain. When the last replacement is placed, the lost pods are all terminating, so
// the minimum is 0 and that pod's zone ends with at most maxSkew pods. Any other zone has at most what it
// began with, or what a placement could give it. A placement that makes c pods in one of D domains needs c -
// maxSkew in each of the others, so c is at most (replicas + (D - 1) * maxSkew) / D. The proof holds if these
// numbers add up to fewer than the replicas. The constraint must count the participant's pods and no others.
bool is_capped_by_lost_zone(StaticBounds& bounds, std::size_t participant);

}  // namespace kubestow::simulate
