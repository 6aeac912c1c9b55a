#pragma once

#include <optional>

#include "schedule/cluster.h"
#include "schedule/reasons.h"

namespace kubestow::schedule {

// Returns why the pod's claims keep it off every node, such as a claim that does not exist. The result is
// empty if they do not.
std::optional<PreFilterReason> prefilter_claims(const Cluster& cluster, PodId pod);

// Binds each of the pod's WaitForFirstConsumer claims to an existing volume, or else selects this node for
// provisioning it, unless many nodes may mount the claim. The node must have passed the filters.
void bind_waiting_claims(Cluster& cluster, PodId pod, NodeId node);

// What a pod's waiting claims of one class request on a node, and the storage that they would take it from.
struct StorageUse {
  std::int64_t requested = 0;
  std::int64_t capacity = 0;
};
// Returns that use by node and class. It counts the existing volumes that the claims would bind to or, on a
// node that has none for them, the CSIStorageCapacity.
std::map<NodeId, std::map<std::string, StorageUse>> storage_use_of_waiting_claims(Cluster& cluster,
                                                                                  PodId pod);

}  // namespace kubestow::schedule
