#pragma once

#include <string>
#include <vector>

#include "capacity/plan.h"

namespace kubestow::advise {

// How the replicas of one workload, or one pod without an owner, are distributed over zones after a plan.
struct WorkloadSpread {
  std::string workload;
  int replicas = 0;      // all pods, running or not, except those that are terminating
  int placed = 0;        // the replicas that the plan places
  int pending = 0;       // the replicas that the plan leaves pending
  SortedMap<int> zones;  // the number of replicas in each zone
  bool bare_pod = false;
};

// Returns where each workload's replicas are once the plan is carried out. The result is sorted by name, with
// bare pods last.
std::vector<WorkloadSpread> spread_after(const capacity::Plan& plan, const Snapshot& snapshot);

}  // namespace kubestow::advise
