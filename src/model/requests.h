#pragma once

#include "model/pod_spec.h"

namespace kubestow::inline model {

// Returns the most that the containers request at one time, whether during start-up or while running.
ResourceList container_requests(const PodSpec& spec);

// Returns what the pod reserves on its node. Pod-level requests override those of the containers, and the
// overhead is added.
ResourceList pod_requests(const PodSpec& spec);
// Sums the pod's limits as pod_requests() sums its requests. Only quotas read the result.
ResourceList pod_limits(const PodSpec& spec);

// These functions return the requests as the NodeResourcesFit score sees them, with a nominal amount for each
// container that requests no cpu or memory. That score ignores the pod-level requests of the pod that is
// being placed, but counts those of pods that are already bound.
ResourceList scored_requests_when_incoming(const PodSpec& spec);
ResourceList scored_requests_when_bound(const PodSpec& spec);
// Before Kubernetes 1.32, a bound pod's sidecars count only as init containers do.
ResourceList scored_requests_without_sidecars(const PodSpec& spec);

}  // namespace kubestow::inline model
