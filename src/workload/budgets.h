#pragma once

#include <optional>
#include <vector>

#include "model/snapshot.h"

namespace kubestow::workload {

// The fields of a PodDisruptionBudget's status that the eviction API reads.
struct BudgetStatus {
  int current_healthy = 0;
  int desired_healthy = 0;
  int disruptions_allowed = 0;
};

// What the disruption controller sees of one budget's pods.
struct BudgetCoverage {
  int pods = 0;
  int healthy = 0;
  // The replicas that their controllers want. Empty if one has no scale, such as a DaemonSet.
  std::optional<int> scale = 0;
  bool lacks_controller = false;  // the scale is empty only because one is not in the input

  // Empty if the controller cannot work it out, and then allows no disruption.
  [[nodiscard]] std::optional<int> desired_healthy(const DisruptionBudget& budget) const;
  [[nodiscard]] int disruptions_allowed(const DisruptionBudget& budget) const;
  [[nodiscard]] BudgetStatus status(const DisruptionBudget& budget) const;
};

// One for each of the snapshot's budgets.
std::vector<BudgetCoverage> budget_coverage(const Snapshot& snapshot);

std::vector<const DisruptionBudget*> budgets_of(const Pod& pod, const Snapshot& snapshot);

// Works out `disruptions_allowed`, as the disruption controller would, for budgets without a status.
void compute_budget_status(Snapshot& snapshot);

}  // namespace kubestow::workload
