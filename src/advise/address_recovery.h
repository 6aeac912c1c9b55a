#pragma once

#include <vector>

#include "capacity/plan.h"

namespace kubestow::advise {

// What to do about pods that have a node but no address.
struct AddressRecovery {
  struct Closing {
    std::shared_ptr<const Node> node;
    Taint taint;
    std::string reason;
  };
  std::vector<Closing> closings;  // they come before any eviction
  std::vector<std::shared_ptr<const Node>> openings;
  std::vector<capacity::Placement> evictions;  // each with a node that its replacement may get
  std::vector<PodId> stranded;                 // unbound now; they could move, if there were a node for them
};

// Leaves the cluster as it will be afterwards. `now` is in Unix seconds.
AddressRecovery plan_address_recovery(capacity::ClusterFork& fork, std::int64_t now);

}  // namespace kubestow::advise
