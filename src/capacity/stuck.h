#pragma once

#include <memory>
#include <vector>

#include "capacity/growth.h"
#include "schedule/diagnosis.h"

namespace kubestow {

struct StuckPod {
  PodPtr pod;
  std::shared_ptr<const Diagnosis> diagnosis;  // shared by replicas
};

// Diagnoses the pods on the cluster as it stands. The blockers also say why no node beyond `growth`
// would do.
std::vector<StuckPod> diagnose_stuck(Scheduler& scheduler, const std::vector<PodId>& pending,
                                     const Catalog& catalog, Growth& growth);

}  // namespace kubestow
