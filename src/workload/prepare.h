#pragma once

#include "model/snapshot.h"
#include "workload/assumed_cluster.h"

namespace kubestow {

// Turns the objects as written into the cluster that the scheduler would face: pods are admitted and
// tied to their workloads, missing replicas become pending pods, and finished pods are dropped.
// Adds a warning for whatever bears on placement but is not modelled.
Snapshot prepare(Snapshot written, const AssumedClusterOptions& assumed = {});

}  // namespace kubestow
