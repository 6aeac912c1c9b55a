#pragma once

#include <vector>

#include "capacity/stuck.h"
#include "report/page.h"

namespace kubestow {

// The workload's name. Pods without an owner go under one name per namespace, as there may be thousands.
std::string display_workload(const Pod& pod);

// For a table with one aligned column.
std::vector<Line> blocker_rows(const std::vector<Blocker>& blockers);

// Stuck pods, grouped by workload.
void write_stuck_pods(Page& page, const std::vector<StuckPod>& stuck);

}  // namespace kubestow
