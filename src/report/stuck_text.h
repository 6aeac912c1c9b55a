#pragma once

#include <vector>

#include "capacity/stuck.h"
#include "report/page.h"

namespace kubestow {

// Stuck pods, grouped by workload.
void write_stuck_pods(Page& page, const std::vector<StuckPod>& stuck);

}  // namespace kubestow
