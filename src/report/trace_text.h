#pragma once

#include "report/page.h"
#include "simulate/verdict.h"

namespace kubestow::report {

// Returns what blocks the last step of the verdict's trace, for a Page::table() with one aligned column.
std::vector<Line> reason_rows(const simulate::Verdict& verdict);
// Writes the steps of the verdict's trace with the pod counts by zone, and then what blocks the last step.
// Writes nothing for a verdict without a trace.
void write_trace(Page& page, const simulate::Verdict& verdict);
// Writes the pod counts by zone of each final state that a run can reach.
void write_ends(Page& page, const std::vector<simulate::PodCounts>& ends);

}  // namespace kubestow::report
