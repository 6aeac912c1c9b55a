#pragma once

#include "advise/check.h"
#include "report/excerpt.h"

// Pages that need no other file. The result is in them as JSON, which the scripts in html/ draw.
namespace kubestow::report {

std::string plan_as_html(const capacity::Plan& plan, const Snapshot& snapshot,
                         const std::vector<std::string>& warnings);
std::string findings_as_html(const advise::CheckResult& review, advise::CheckContext& context,
                             const SourceTexts& texts, const std::vector<std::string>& warnings);
// The traces must have been made with Effort::locates_pods.
std::string forecast_as_html(const simulate::Forecast& forecast, const char* kind,
                             const simulate::Baseline& baseline, const std::vector<std::string>& warnings);

}  // namespace kubestow::report
