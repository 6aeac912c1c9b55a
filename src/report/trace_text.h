#pragma once

#include "report/page.h"
#include "simulate/verdict.h"

namespace kubestow::report {

// The steps with their zone counts, and what is in the way at the last.
void write_trace(Page& page, const simulate::Verdict& verdict);
void write_ends(Page& page, const std::vector<simulate::PodCounts>& ends);

}  // namespace kubestow::report
