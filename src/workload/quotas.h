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
void add_charge(QuotaUse& total, const QuotaUse& charge, int times);

// Returns the API server's message for refusing the pod while `used` is taken, or an empty string if the
// quota admits the pod.
std::string quota_blocker(const Pod& pod, const Quota& quota, const QuotaUse& used);

// Works out how much of each quota is in use, and sets `quota_blocker` on the synthetic pods that it refuses.
void apply_quotas(Snapshot& snapshot);

}  // namespace kubestow::workload
