#pragma once

#include "capacity/catalog.h"

namespace kubestow::capacity {

// Gives the catalog's groups the bounds in Cluster Autoscaler's status ConfigMap, where no NodeGroup states
// them. The status has only the cloud's names for the groups, so they are matched through the nodes. If every
// group in it is accounted for, the groups that it lacks are not autoscaled, and keep their size.
void apply_reported_limits(Catalog& catalog, const Snapshot& snapshot, Warnings& warnings);

}  // namespace kubestow::capacity
