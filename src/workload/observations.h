#pragma once

#include "workload/admission.h"
#include "workload/ownership.h"

// What the cluster's pods, conditions and Events show, beyond what the model could work out from the rules.
namespace kubestow::workload {

// Sets PodSet::injection and PodSet::recommendations. Each set's revision must have been settled.
void observe_webhooks(Snapshot& snapshot, const Ownership& ownership, const Admission& admission);

// Sets PodSet::reported_blocker where a controller reports that it cannot create pods, although the model
// would admit them. The quotas must have been measured.
void observe_creation_failures(Snapshot& snapshot, const Ownership& ownership, const Admission& admission);

// Sets PodStatus::event on the pods that are still in the state which an Event describes.
void observe_pod_events(Snapshot& snapshot);

}  // namespace kubestow::workload
