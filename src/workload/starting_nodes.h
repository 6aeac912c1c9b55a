#pragma once

#include "model/snapshot.h"

namespace kubestow::workload {

// Whether something on a new node lifts this taint once the node is ready for pods.
bool is_startup_taint(const Taint& taint);

// Describes the nodes that are on their way as they will be once they have started, and marks them. Those are
// the nodes that still boot or wait for their GPU driver, and the NodeClaims that have no Node yet. A node
// that has had longer than the autoscalers wait is left as it is. Each case gets a warning.
void anticipate_starting_nodes(Snapshot& snapshot);

}  // namespace kubestow::workload
