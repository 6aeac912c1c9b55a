#pragma once

#include "capacity/replay.h"

namespace kubestow::capacity {

// Returns the nodes that Karpenter launches in the spread domains that have none yet.
//
// kube-scheduler counts only the domains that have a node, so a plan could keep a hard spread by opening no
// other. Karpenter counts every domain that a NodePool could open, and sends each pod that needs a node to
// the emptiest. So each such domain gets a node, as far as there are pods for them.
NodeCounts nodes_for_empty_domains(Replayer& replayer);

// Whether `planned` has a node in the zone and the other domains of each node of `required`.
bool opens_same_domains(const NodeCounts& planned, const NodeCounts& required, const Catalog& catalog);

}  // namespace kubestow::capacity
