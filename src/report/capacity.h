#pragma once

#include "advise/capacity_review.h"
#include "report/input_summary.h"
#include "report/page.h"

// The output of `kubestow capacity`.
namespace kubestow::report {

// Writes what the terminal and the HTML report both show.
void write_capacity(Page& page, const advise::CapacityReview& review);
std::string capacity_as_text(const advise::CapacityReview& review, PageStyle style);
std::string capacity_as_json(const advise::CapacityReview& review, const InputSummary& input);

}  // namespace kubestow::report
