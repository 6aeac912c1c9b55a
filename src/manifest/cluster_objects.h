#pragma once

#include "manifest/fields.h"
#include "model/snapshot.h"

// Readers for nodes, their groups, and the policies that shape pods.
namespace kubestow::manifest {

Node read_node(Value object, const Metadata& metadata, Warnings& warnings);
NodeGroup read_node_group(Value object, const Metadata& metadata, Warnings& warnings);
// Labels each node that a group lists by its provider ID.
void join_groups(Snapshot& snapshot);
DisruptionBudget read_budget(Value object, const Metadata& metadata, Warnings& warnings);
Quota read_quota(Value object, const Metadata& metadata, Warnings& warnings);
Hpa read_autoscaler(Value object, const Metadata& metadata);
PriorityClass read_priority_class(Value object, const Metadata& metadata);
RuntimeClass read_runtime_class(Value object, const Metadata& metadata, Warnings& warnings);
LimitRange read_limit_range(Value object, const Metadata& metadata);

}  // namespace kubestow::manifest
