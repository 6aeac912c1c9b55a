#pragma once

#include <string>
#include <vector>

#include "advise/explain.h"
#include "advise/spread.h"
#include "report/page.h"
#include "report/timings.h"

namespace kubestow {

std::string plan_as_text(const Plan& plan, const std::vector<WorkloadSpread>& spreads, PageStyle style,
                         const ReadTimings& timings);
std::string explanation_as_text(const Explanation& explanation, PageStyle style);

}  // namespace kubestow
