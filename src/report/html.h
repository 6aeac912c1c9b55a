#pragma once

#include "advise/capacity_review.h"
#include "advise/upgrade_remedies.h"
#include "report/diff.h"
#include "report/timings.h"

// Self-contained HTML reports. Each is the Page of the command's text output, beside a map of the cluster.
// Both are embedded as JSON, which the scripts in html/ draw. Traces must have been made with
// Effort::locates_pods.
namespace kubestow::report {

// What every HTML report needs beside its result.
struct HtmlInput {
  const Snapshot& snapshot;  // the cluster on the map
  const SourceTexts& texts;  // for excerpts of the lines that are cited
  const InputSummary& summary;
  bool passes;  // whether the command's exit status is 0
};

std::string plan_as_html(const capacity::Plan& plan, const ReadTimings& timings, const HtmlInput& input);
std::string capacity_as_html(const advise::CapacityReview& review, const HtmlInput& input);
// `plan` is that for the snapshot's pending pods.
std::string findings_as_html(const advise::CheckResult& review, const capacity::Plan& plan,
                             const HtmlInput& input);
// The snapshot and the plan are those of the side after the change.
std::string difference_as_html(const advise::Difference& difference, ComparedTexts texts,
                               const capacity::Plan& plan, const HtmlInput& input);
// `kind` is that of forecast_as_json(), and `title` that of forecast_as_text().
std::string forecast_as_html(const simulate::Forecast& forecast, const char* kind, std::string_view title,
                             const HtmlInput& input);
std::string upgrade_as_html(const simulate::Forecast& forecast, const advise::UpgradeAdvice& advice,
                            const simulate::Baseline& baseline, const HtmlInput& input);

}  // namespace kubestow::report
