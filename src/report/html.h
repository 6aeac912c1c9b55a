#pragma once

#include "advise/check.h"
#include "advise/upgrade_remedies.h"
#include "report/excerpt.h"

// Self-contained HTML reports. Each page embeds its result as JSON, which the scripts in html/ draw.
namespace kubestow::report {

std::string plan_as_html(const capacity::Plan& plan, const Snapshot& snapshot, const InputSummary& input);
std::string findings_as_html(const advise::CheckResult& review, advise::CheckContext& context,
                             const SourceTexts& texts, const InputSummary& input);
// The forecast's traces must have been made with Effort::locates_pods. `kind` is the `kind` field of the
// embedded JSON.
std::string forecast_as_html(const simulate::Forecast& forecast, const char* kind,
                             const simulate::Baseline& baseline, const InputSummary& input,
                             const advise::UpgradeAdvice& advice = {});

}  // namespace kubestow::report
