#pragma once

#include <vector>

#include "manifest/value.h"
#include "model/node.h"

namespace kubestow::manifest {

inline constexpr std::string_view kAutoscalerStatusName = "cluster-autoscaler-status";

// Reads the node groups of Cluster Autoscaler's status ConfigMap, which holds text up to 1.29 and YAML from
// 1.30. A status that cannot be read gives a warning and no group, as nobody writes it by hand.
std::vector<ReportedGroup> read_autoscaler_status(Value config_map, Warnings& warnings);

}  // namespace kubestow::manifest
