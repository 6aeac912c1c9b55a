#pragma once

#include <memory>
#include <vector>

#include "capacity/outcome.h"
#include "schedule/diagnosis.h"

namespace kubestow::capacity {

struct StuckPod {
  PodPtr pod;
  std::shared_ptr<const schedule::Diagnosis> diagnosis;  // shared by replicas
};

// For a pod that has no node with an address for it.
std::shared_ptr<schedule::Diagnosis> diagnose_unbound(const ClusterFork& fork, PodId pod);

// Diagnoses the pending and the starved pods on the cluster as it stands. If nodes may be added, the
// blockers also say why no further one would do.
std::vector<StuckPod> diagnose_stuck(const ClusterFork& fork, const Outcome& outcome, bool may_add_nodes);

}  // namespace kubestow::capacity
