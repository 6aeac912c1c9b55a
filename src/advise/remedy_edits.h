#pragma once

#include <vector>

#include "advise/edit.h"
#include "schedule/diagnosis.h"

namespace kubestow::advise {

// The edits that aim at a stuck pod's blockers, ordered by scope. Each gets a pod spec as its JSON.
std::vector<Edit> remedy_edits(schedule::Scheduler& scheduler, PodId pod,
                               const schedule::Diagnosis& diagnosis);

}  // namespace kubestow::advise
