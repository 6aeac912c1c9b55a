#pragma once

#include "advise/check.h"
#include "report/page.h"

// What the text and the HTML say in the same words.
namespace kubestow::report {

// The whole result in a sentence, whose tone is good or bad.
Span headline_of(const capacity::Plan& plan);
Span headline_of(const advise::CheckResult& review);
Span headline_of(const simulate::Forecast& forecast);

std::string sentence_of(const simulate::Shortfall& shortfall);
std::string hourly(capacity::Cost cost);

}  // namespace kubestow::report
