#pragma once

#include <optional>

#include "schedule/cluster.h"
#include "schedule/reasons.h"

namespace kubestow::schedule {

// Returns why the pod's claims keep it off every node, such as a claim that does not exist. The result is
// empty if they do not.
std::optional<PreFilterReason> prefilter_claims(const Cluster& cluster, PodId pod);

// Binds each of the pod's WaitForFirstConsumer claims to an existing volume, or else selects this node for
// provisioning it, unless many nodes may mount the claim. The node must have passed the filters.
void bind_waiting_claims(Cluster& cluster, PodId pod, NodeId node);

}  // namespace kubestow::schedule
