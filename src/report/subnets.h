#pragma once

#include <span>
#include <vector>

#include "capacity/subnets.h"
#include "report/page.h"

// The section on subnets. Every page gives a subnet's free addresses in the same words, with the same gauge.
namespace kubestow::report {

// Writes the free addresses before and after a plan. `subnets` is in the order of `uses`, or empty if no
// gauges are needed.
void write_planned_subnets(Page& page, const std::vector<capacity::SubnetUse>& uses,
                           std::span<const Subnet> subnets);
// Writes the free addresses of the snapshot's subnets as they are.
void write_present_subnets(Page& page, const Snapshot& snapshot);

}  // namespace kubestow::report
