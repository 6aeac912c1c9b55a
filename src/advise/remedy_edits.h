#pragma once

#include <vector>

#include "advise/edit.h"
#include "schedule/diagnosis.h"

namespace kubestow::advise {

// Returns the untried edits that might remove a stuck pod's blockers, ordered by scope. Their `apply` takes
// the JSON of a pod spec, not that of a whole object.
std::vector<Edit> remedy_edits(schedule::Scheduler& scheduler, PodId pod,
                               const schedule::Diagnosis& diagnosis);

}  // namespace kubestow::advise
