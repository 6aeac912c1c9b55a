#pragma once

#include "capacity/plan.h"
#include "report/json_document.h"

namespace kubestow::report {

// Adds `nodes` with their pods, and `workloads`, as html/report.d.ts has them. It is the cluster as the plan
// leaves it, with what the plan takes away marked.
void add_picture(Document& document, const Snapshot& snapshot, const capacity::Plan& plan);

}  // namespace kubestow::report
