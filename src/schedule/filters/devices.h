#pragma once

#include "schedule/filters/filter.h"

namespace kubestow::schedule {

// Returns why the pod's ResourceClaims keep it off every node, if they do.
std::optional<PreFilterReason> prefilter_device_claims(const Cluster& cluster, PodId pod);

// Returns the error that the allocator meets on one of these nodes, which fails the pod on all of them.
std::optional<PreFilterReason> device_error_among(const Cluster& cluster, PodId pod, const NodeSet& nodes);

// Whether the claim is allocated and is reserved for no other pod, so that the scheduler may take its devices
// back.
bool may_deallocate(const Cluster& cluster, PodId pod, DeviceClaimId claim);

}  // namespace kubestow::schedule
