#pragma once

#include "manifest/fields.h"
#include "model/snapshot.h"

// Readers for Nodes, NodeGroups, and the policy objects that limit, scale or give defaults to pods.
namespace kubestow::manifest {

Node read_node(Value object, const Metadata& metadata, Warnings& warnings);
NodeGroup read_node_group(Value object, const Metadata& metadata, Warnings& warnings);
// Sets the node group label on each node whose provider ID is listed in a NodeGroup's status.
void join_groups(Snapshot& snapshot);
DisruptionBudget read_budget(Value object, const Metadata& metadata, Warnings& warnings);
Quota read_quota(Value object, const Metadata& metadata, Warnings& warnings);
// Reads the scale target and the replica range of a HorizontalPodAutoscaler.
Hpa read_hpa(Value object, const Metadata& metadata);
PriorityClass read_priority_class(Value object, const Metadata& metadata);
RuntimeClass read_runtime_class(Value object, const Metadata& metadata, Warnings& warnings);
// Reads the default requests and limits for containers, filling in from `max` and `min` as the API server
// does.
LimitRange read_limit_range(Value object, const Metadata& metadata);

}  // namespace kubestow::manifest
