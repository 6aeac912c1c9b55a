#pragma once

#include <string>
#include <vector>

#include "capacity/plan.h"

namespace kubestow::advise {

struct WorkloadSpread {
  std::string workload;
  int replicas = 0;  // running or not, but not terminating
  int placed = 0;    // by the plan
  int pending = 0;
  SortedMap<int> zones;
  bool bare_pod = false;
};

// Where each workload's replicas are once the plan is carried out: by name, with bare pods last.
std::vector<WorkloadSpread> spread_after(const capacity::Plan& plan, const Snapshot& snapshot);

}  // namespace kubestow::advise
