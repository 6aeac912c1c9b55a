#pragma once

#include <memory>
#include <vector>

#include "capacity/outcome.h"
#include "schedule/diagnosis.h"

namespace kubestow::capacity {

// A pod that stays pending or gets no IP address, and the reasons.
struct StuckPod {
  PodPtr pod;
  std::shared_ptr<const schedule::Diagnosis> diagnosis;  // shared by interchangeable replicas
};

// Explains why an unbound pod cannot run. The pod must have no feasible node with an address for it.
std::shared_ptr<schedule::Diagnosis> diagnose_unbound(const ClusterFork& fork, PodId pod);

// Diagnoses the outcome's pending and starved pods on the cluster as it stands. If `may_add_nodes` is set,
// the blockers of a pending pod also say why no further node would help.
std::vector<StuckPod> diagnose_stuck(const ClusterFork& fork, const Outcome& outcome, bool may_add_nodes);

}  // namespace kubestow::capacity
