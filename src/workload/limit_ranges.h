#pragma once

#include "model/snapshot.h"

// The LimitRanger admission plugin.
namespace kubestow::workload {

// Gives containers the default requests and limits of the namespace's LimitRanges.
void apply_limit_defaults(PodSpec& spec, const std::string& ns, const Snapshot& snapshot);

// Returns why the API server refuses the resources of a pod that has its defaults, or of a claim that would
// be created for it: a request is above its limit, or an amount is outside a LimitRange. Returns null
// otherwise.
PodBlockerPtr limit_blocker(const Pod& pod, const Snapshot& snapshot);

}  // namespace kubestow::workload
