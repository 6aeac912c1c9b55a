#pragma once

#include <string>
#include <vector>

#include "advise/explain.h"
#include "advise/rebalance/rebalance.h"
#include "advise/spread.h"
#include "advise/upgrade_remedies.h"
#include "report/input_summary.h"
#include "report/timings.h"
#include "simulate/forecast.h"

// The `-o json` output of the commands other than `check` and `fix`.
namespace kubestow::report {

std::string plan_as_json(const capacity::Plan& plan, const std::vector<advise::WorkloadSpread>& spreads,
                         const InputSummary& input, const ReadTimings& timings);

std::string explanation_as_json(const advise::Explanation& explanation, const InputSummary& input);

std::string rebalancing_as_json(const advise::Rebalancing& rebalancing, const InputSummary& input);

// `kind` becomes the document's `kind` field.
std::string forecast_as_json(const simulate::Forecast& forecast, const char* kind, const InputSummary& input);
std::string upgrade_as_json(const simulate::Forecast& forecast, const advise::UpgradeAdvice& advice,
                            const simulate::Baseline& baseline, const InputSummary& input);

}  // namespace kubestow::report
