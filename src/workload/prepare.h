#pragma once

#include "model/snapshot.h"
#include "workload/assumed_cluster.h"

namespace kubestow::workload {

// Turns the objects as written into the cluster that the scheduler would face: pods are admitted and
// tied to their workloads, missing replicas become pending pods, and finished pods are dropped.
// Adds a warning for whatever bears on placement but is not modelled.
Snapshot prepare(Snapshot written, const AssumedClusterOptions& assumed = {});

// The same for a live cluster, whose controllers make their own pods: it invents no pod and no node.
Snapshot prepare_as_observed(Snapshot observed);

}  // namespace kubestow::workload
