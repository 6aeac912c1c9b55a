#pragma once

#include "advise/check.h"
#include "report/page.h"

// What the text and the HTML say in the same words.
namespace kubestow {

// The whole result in a sentence, whose tone is good or bad.
Span headline_of(const Plan& plan);
Span headline_of(const Review& review);
Span headline_of(const Forecast& forecast);

std::string sentence_of(const Shortfall& shortfall);
std::string hourly(Cost cost);

}  // namespace kubestow
