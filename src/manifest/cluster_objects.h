#pragma once

#include "manifest/fields.h"
#include "model/snapshot.h"

// Readers for Nodes, NodeGroups, disruption budgets and HorizontalPodAutoscalers.
namespace kubestow::manifest {

// Whether read_node() reads this annotation although its key is not fixed.
bool is_open_ended_node_annotation(std::string_view key);

Node read_node(Value object, const Metadata& metadata, Warnings& warnings);
NodeGroup read_node_group(Value object, const Metadata& metadata, Warnings& warnings);
std::vector<DeclaredPrice> read_price_list(Value object, Warnings& warnings);
// Sets the node group label on each node whose provider ID is listed in a NodeGroup's status.
void join_groups(Snapshot& snapshot);
DisruptionBudget read_budget(Value object, const Metadata& metadata, Warnings& warnings);
// Reads the scale target and the replica range of a HorizontalPodAutoscaler.
// Returns the bounds that KEDA keeps for a ScaledObject's workload while it is active, and the name of the
// HorizontalPodAutoscaler that it creates for them.
std::pair<Hpa, std::string> read_scaled_object(Value object, const Metadata& metadata);
Hpa read_hpa(Value object, const Metadata& metadata);

}  // namespace kubestow::manifest
