#pragma once

#include "operate/leader_term.h"
#include "operate/schedule/live_cluster.h"

// The scheduler's writes to ResourceClaims. Each function blocks, and returns why it failed, or an empty
// string.
namespace kubestow::operate {

// Does what kube-scheduler's DynamicResources plugin does before a bind. Each claim gets its finalizer, its
// allocation if it has none, and the pod among those that it is reserved for.
std::string reserve_devices(LeaderTerm& term, const Pod& pod, const std::vector<AssumedAllocation>& claims,
                            const std::stop_token& stop);

// Takes back the devices of a claim, unless it is reserved for another pod. `claim` is namespace/name.
std::string deallocate_claim(LeaderTerm& term, const Pod& pod, const std::string& claim,
                             const std::stop_token& stop);

}  // namespace kubestow::operate
