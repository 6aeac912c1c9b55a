#pragma once

#include <string>
#include <vector>

#include "model/snapshot.h"

namespace kubestow::workload {

// The amounts that count against a ResourceQuota, in thousandths and in the order of its `hard` list.
using QuotaUse = std::vector<std::int64_t>;

QuotaUse current_use(const Quota& quota);
// Returns what the pod counts against the quota. All amounts are zero if the quota does not cover the pod.
QuotaUse charge_of(const Pod& pod, const Quota& quota);
// Returns what a pod still counts once it has finished, or its grace period is over: `count/pods` counts
// objects.
QuotaUse object_charge_of(const Pod& pod, const Quota& quota);
void add_charge(QuotaUse& total, const QuotaUse& charge, int times);

// Returns why the quota refuses the pod while `used` is taken, or null if it admits the pod.
PodBlockerPtr quota_blocker(const Pod& pod, const Quota& quota, const QuotaUse& used);
// Returns why some quota refuses the pod at its present use, or null.
PodBlockerPtr quota_blocker(const Pod& pod, const Snapshot& snapshot);

// Returns why the pod is refused however little of its namespace's quotas is in use, or null.
PodBlockerPtr lasting_blocker(const Pod& pod, const Snapshot& snapshot);

// Whether the pod is part of Quota::used.
inline bool uses_quota(const Pod& pod) { return !pod.synthetic && pod.active() && !pod.blocker; }

// Works out how much of each quota is in use. A pod that is written in a manifest, and is thus yet to be
// created, gets a blocker if a quota refuses it.
void measure_quotas(Snapshot& snapshot);
// Admits the synthetic pods in turn, and gives a blocker to those that a quota refuses.
void apply_quotas(Snapshot& snapshot);

}  // namespace kubestow::workload
