#pragma once

#include <vector>

#include "advise/spread.h"
#include "report/page.h"

namespace kubestow::report {

// Writes a bar for each workload that shows its replicas by zone. Workloads with pending or newly placed
// replicas come first.
void write_zone_bars(Page& page, const std::vector<advise::WorkloadSpread>& spreads);

}  // namespace kubestow::report
