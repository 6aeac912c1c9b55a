#pragma once

#include <string>
#include <vector>

#include "advise/explain.h"
#include "advise/rebalance/rebalance.h"
#include "advise/spread.h"
#include "advise/upgrade_remedies.h"
#include "report/timings.h"
#include "simulate/forecast.h"

// The `-o json` output of the commands other than `check` and `fix`.
namespace kubestow::report {

std::string plan_as_json(const capacity::Plan& plan, const std::vector<advise::WorkloadSpread>& spreads,
                         const std::vector<std::string>& warnings, const ReadTimings& timings);

std::string explanation_as_json(const advise::Explanation& explanation,
                                const std::vector<std::string>& warnings);

std::string rebalancing_as_json(const advise::Rebalancing& rebalancing,
                                const std::vector<std::string>& warnings);

// `kind` becomes the document's `kind` field.
std::string forecast_as_json(const simulate::Forecast& forecast, const char* kind,
                             const std::vector<std::string>& warnings);
std::string upgrade_as_json(const simulate::Forecast& forecast, const advise::UpgradeAdvice& advice,
                            const simulate::Baseline& baseline, const std::vector<std::string>& warnings);

}  // namespace kubestow::report
