#pragma once

#include "advise/check.h"
#include "report/input_summary.h"
#include "report/page.h"

// The sentences that the text and HTML reports share.
namespace kubestow::report {

// Each of these sums up a whole result in one sentence, whose tone is Tone::good or Tone::bad.
Span headline_of(const capacity::Plan& plan);
Span headline_of(const advise::CheckResult& review);
Span headline_of(const simulate::Forecast& forecast);

// Returns the headline, marked as provisional if the command was interrupted.
Span so_far(Span headline);

// Says in a few words what would help against the verdict's bad run. Empty if it has none.
std::string_view advice_for(const simulate::Verdict& verdict);
// Says how many pods find no node, and what capacity they would need.
std::string sentence_of(const simulate::Shortfall& shortfall);
// Says which version of Kubernetes the result is for. Empty if the version is only assumed.
std::string version_sentence(const InputSummary& input);
// Formats a cost per hour, such as "0.192/h".
std::string hourly(capacity::Cost cost);
// Adds the cost of a month of 730 hours, as in "0.192/h (140/month)".
std::string hourly_and_monthly(capacity::Cost cost);
inline constexpr const char* kListPriceNote =
    "  Prices are indicative list prices in US dollars. A PriceList can give your own.";

}  // namespace kubestow::report
