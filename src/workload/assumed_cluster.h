#pragma once

#include <optional>

#include "model/snapshot.h"

namespace kubestow::workload {

struct AssumedClusterOptions {
  int zones = 3;
  std::optional<int> nodes_per_zone;  // default: enough for the largest workload and its surge
  int replicas = 0;                   // a further size at which the workloads will be tried
};

// Gives a snapshot without nodes a cluster on which only the pods' own rules can keep them out.
void assume_cluster(Snapshot& snapshot, const AssumedClusterOptions& options);

}  // namespace kubestow::workload
