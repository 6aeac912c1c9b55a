#pragma once

#include "model/snapshot.h"

// What the API server of the snapshot's Kubernetes version makes of objects, where versions differ.
namespace kubestow::workload {

// Removes the fields that this version drops from a new pod. Returns those that the spec had, each with the
// index of its occurrence.
std::vector<std::pair<PlacementField, std::size_t>> drop_later_fields(PodSpec& spec,
                                                                      const Snapshot& snapshot);

// While a pod is being resized, its node holds the larger of its old and new requests. This raises the
// requests as the scheduler of this version does. The requests must have their defaults.
void apply_reported_requests(PodSpec& spec, const KubernetesVersion& version);

// Drops the fields of storage objects and workloads that this version lacks. It records a fault for each
// field that the version drops from a manifest, and warns if the version, or its effect on some pod, is not
// modelled.
void apply_version(Snapshot& snapshot);

}  // namespace kubestow::workload
