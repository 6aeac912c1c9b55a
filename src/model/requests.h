#pragma once

#include "model/pod_spec.h"

namespace kubestow::inline model {

// The peak that the containers need together, at start-up or while running.
ResourceList container_requests(const PodSpec& spec);

// What the pod reserves on its node: pod-level requests where it has them, and overhead.
ResourceList pod_requests(const PodSpec& spec);
// The same sum over its limits, which only quotas read.
ResourceList pod_limits(const PodSpec& spec);

// The NodeResourcesFit score charges for containers that request no cpu or memory. It treats
// pod-level requests differently for the pod that is being placed and for those already bound.
ResourceList scored_requests_when_incoming(const PodSpec& spec);
ResourceList scored_requests_when_bound(const PodSpec& spec);

}  // namespace kubestow::inline model
