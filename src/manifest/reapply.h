#pragma once

#include "model/snapshot.h"

// When an object is given twice, the later one replaces the earlier as `kubectl apply` would. Each overload
// copies into `later` what the API server would have kept of `earlier`, such as its status, owner or binding.
namespace kubestow::manifest {

void keep_server_state(const Pod& earlier, Pod& later);
void keep_server_state(const Node& earlier, Node& later);
void keep_server_state(const Workload& earlier, Workload& later);
void keep_server_state(const VolumeClaim& earlier, VolumeClaim& later);
void keep_server_state(const Quota& earlier, Quota& later);
void keep_server_state(const NodeGroup& earlier, NodeGroup& later);
void keep_server_state(const NodeClass& earlier, NodeClass& later);
void keep_server_state(const Subnet& earlier, Subnet& later);
void keep_server_state(const Volume& earlier, Volume& later);
void keep_server_state(const DisruptionBudget& earlier, DisruptionBudget& later);

template <typename T>
void keep_server_state(const std::shared_ptr<T>& earlier, std::shared_ptr<T>& later) {
  keep_server_state(*earlier, *later);
}

}  // namespace kubestow::manifest
