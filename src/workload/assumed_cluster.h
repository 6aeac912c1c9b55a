#pragma once

#include <optional>

#include "model/snapshot.h"

namespace kubestow::workload {

// The size of the cluster that is assumed when the input has no Node, NodeGroup or NodePool.
struct AssumedClusterOptions {
  int zones = 3;
  std::optional<int> nodes_per_zone;  // by default, enough for the largest workload and its surge
  int replicas = 0;                   // a further replica count for which the cluster must have room
  bool is_asked_for = false;          // whether the user has described it, and so needs no warning
};

// Adds synthetic nodes to a snapshot that has none. The nodes have ample room and satisfy every node
// selector, so only the pods' own rules can keep them pending. Throws InputError if too many nodes would be
// needed.
void assume_cluster(Snapshot& snapshot, const AssumedClusterOptions& options);

}  // namespace kubestow::workload
