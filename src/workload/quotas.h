#pragma once

#include <string>
#include <vector>

#include "model/snapshot.h"

namespace kubestow::workload {

// What counts against a quota, in thousandths and in the order of its `hard` list.
using QuotaUse = std::vector<std::int64_t>;

QuotaUse current_use(const Quota& quota);
// All zero for a pod that the quota does not cover.
QuotaUse charge_of(const Pod& pod, const Quota& quota);
void add_charge(QuotaUse& total, const QuotaUse& charge, int times);

// The API server's reason for not creating the pod; empty if it would.
std::string quota_blocker(const Pod& pod, const Quota& quota, const QuotaUse& used);

// Works out what each quota has in use, and marks the missing replicas that it leaves no room for.
void apply_quotas(Snapshot& snapshot);

}  // namespace kubestow::workload
