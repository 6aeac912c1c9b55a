#pragma once

#include <vector>

#include "capacity/plan.h"

namespace kubestow::advise {

// The autoscaler's plan for pods that are bound to a node but cannot get an IP address there: taint the nodes
// that have no address left, and evict the pods so that their replacements are scheduled elsewhere.
struct AddressRecovery {
  // A node that is to get the NoSchedule taint with the key kNoAddressesTaintKey.
  struct NodeTaint {
    std::shared_ptr<const Node> node;
    Taint taint;
    std::string reason;
  };
  // These taints must be in place before any eviction, or a replacement could return to such a node.
  std::vector<NodeTaint> to_taint;
  // The nodes that have addresses again, and are to lose the taint.
  std::vector<std::shared_ptr<const Node>> to_untaint;
  // The pods to evict, each with one node that its replacement may get.
  std::vector<capacity::Placement> evictions;
  // The pods that could be evicted if some node could take them. They are left unbound in the cluster.
  std::vector<PodId> stranded;
};

// Plans the recovery, and leaves `fork` as the cluster will be afterwards. `now` is in Unix seconds.
AddressRecovery plan_address_recovery(capacity::ClusterFork& fork, std::int64_t now);

}  // namespace kubestow::advise
