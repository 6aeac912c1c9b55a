#pragma once

#include <string>
#include <vector>

#include "advise/explain.h"
#include "advise/rebalance/rebalance.h"
#include "advise/spread.h"
#include "advise/upgrade_remedies.h"
#include "report/page.h"
#include "report/timings.h"
#include "simulate/forecast.h"

// The text output of the commands other than `check` and `fix`.
namespace kubestow::report {

// These write what the terminal and the HTML report both show. `subnets` gives the sizes of the plan's
// subnets for their gauges, and may be empty.
void write_plan(Page& page, const capacity::Plan& plan, const std::vector<advise::WorkloadSpread>& spreads,
                std::span<const Subnet> subnets, const ReadTimings& timings);
void write_forecast(Page& page, const simulate::Forecast& forecast, std::string_view title);
void write_upgrade(Page& page, const simulate::Forecast& forecast, const advise::UpgradeAdvice& advice,
                   const simulate::Baseline& baseline);

std::string plan_as_text(const capacity::Plan& plan, const std::vector<advise::WorkloadSpread>& spreads,
                         PageStyle style, const ReadTimings& timings);
std::string explanation_as_text(const advise::Explanation& explanation, PageStyle style);
std::string rebalancing_as_text(const advise::Rebalancing& rebalancing, PageStyle style);
// `title` is the heading of each scenario, with "{}" where the scenario's name goes.
std::string forecast_as_text(const simulate::Forecast& forecast, std::string_view title, PageStyle style);
std::string upgrade_as_text(const simulate::Forecast& forecast, const advise::UpgradeAdvice& advice,
                            const simulate::Baseline& baseline, PageStyle style);

}  // namespace kubestow::report
