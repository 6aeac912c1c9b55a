#pragma once

#include <vector>

#include "advise/remedies.h"
#include "report/page.h"

namespace kubestow::report {

// The workload's name. Pods without an owner go under one name per namespace, as there may be thousands.
std::string display_workload(const Pod& pod);

struct StuckGroup {
  std::string workload;
  const capacity::StuckPod* example = nullptr;
  std::size_t pods = 0;
};

// Pods of one workload are set apart only if different rules keep them out.
std::vector<StuckGroup> group_stuck_pods(const std::vector<capacity::StuckPod>& stuck);

// For a table with one aligned column.
std::vector<Line> blocker_rows(const std::vector<schedule::Blocker>& blockers);

// Stuck pods, grouped by workload. `advice` has an entry for each, or none.
void write_stuck_pods(Page& page, const std::vector<capacity::StuckPod>& stuck,
                      std::span<const std::shared_ptr<const advise::Advice>> advice = {});

}  // namespace kubestow::report
