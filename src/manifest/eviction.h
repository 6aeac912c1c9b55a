#pragma once

#include "manifest/value.h"
#include "model/pod.h"

namespace kubestow::manifest {

// What a pod's annotations and volumes tell an autoscaler that wants to remove its node.
Evictability read_evictability(Value annotations, Value spec);
// Returns the value for Pod::do_not_disrupt.
std::int32_t read_do_not_disrupt(Value annotations);

// Reads Cluster Autoscaler's `enable-ds-eviction` and `pod-scale-up-delay` annotations into `pod`.
void read_autoscaler_annotations(Value annotations, Pod& pod);

}  // namespace kubestow::manifest
