#pragma once

#include "model/snapshot.h"
#include "workload/assumed_cluster.h"

namespace kubestow::workload {

// Turns the objects as written into the cluster that the scheduler would face: pods are admitted and
// tied to their workloads, missing replicas become pending pods, and finished pods are dropped.
// Adds a warning for whatever bears on placement but is not modelled.
Snapshot prepare(Snapshot written, const AssumedClusterOptions& assumed = {});

// Prepares the snapshot of a live cluster as prepare() does, but adds no synthetic pod or node, because the
// cluster's controllers create their own pods.
Snapshot prepare_as_observed(Snapshot observed);

// Gives the snapshot its own copy of each pod. prepare() changes pods in place, so a snapshot that is
// prepared more than once must pass through this first.
Snapshot with_own_pods(Snapshot snapshot);

}  // namespace kubestow::workload
