#pragma once

#include "model/snapshot.h"

namespace kubestow::workload {

// Does what operators do across objects. It completes the templates that refer to another workload, adds the
// budgets of resources that no cluster has seen, and joins the two budgets of each CloudNativePG cluster.
void apply_operators(Snapshot& snapshot);

}  // namespace kubestow::workload
