#pragma once

#include <optional>

#include "schedule/cluster.h"
#include "schedule/reasons.h"

namespace kubestow::schedule {

// Why the pod's claims keep it off every node, if they do.
std::optional<PreFilterReason> prefilter_claims(const Cluster& cluster, PodId pod);

// Gives the pod's waiting claims the volumes that they get on this node, which must have passed.
void bind_waiting_claims(Cluster& cluster, PodId pod, NodeId node);

}  // namespace kubestow::schedule
