#pragma once

#include "capacity/plan.h"
#include "report/json_document.h"

namespace kubestow::report {

// Adds the data of the HTML report's cluster map: `nodes` with their pods, `workloads`, `resources` and
// `requests`, as html/report.d.ts declares them. The map shows the cluster as the plan leaves it, and also
// the nodes and pods that the plan removes, marked as such. Without a plan, it shows the snapshot.
void add_picture(Document& document, const Snapshot& snapshot, const capacity::Plan* plan);

}  // namespace kubestow::report
