#pragma once

#include <vector>

#include "advise/remedies.h"
#include "report/page.h"

namespace kubestow::report {

// Returns the name of the pod's workload. Pods without an owner go under one name per namespace, as there may
// be thousands.
std::string display_workload(const Pod& pod);

// The pods of one workload that stay pending because of the same rules.
struct StuckGroup {
  std::string workload;
  const capacity::StuckPod* example = nullptr;
  std::size_t pods = 0;
};

// Groups the pods by display_workload() and blocking rules, with the largest group first. The groups point
// into `stuck`.
std::vector<StuckGroup> group_stuck_pods(const std::vector<capacity::StuckPod>& stuck);

// Returns a row for each blocker, for a Page::table() with one aligned column.
std::vector<Line> blocker_rows(const std::vector<schedule::Blocker>& blockers);

// Writes the stuck pods, grouped by workload. `advice` is either empty, or has an entry for each pod.
void write_stuck_pods(Page& page, const std::vector<capacity::StuckPod>& stuck,
                      std::span<const std::shared_ptr<const advise::Advice>> advice = {});

}  // namespace kubestow::report
