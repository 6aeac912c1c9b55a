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

// The counts that the disruption controller takes of the pods that one PodDisruptionBudget covers.
struct BudgetCoverage {
  int pods = 0;
  int healthy = 0;
  // The total of the replicas that the pods' controllers want. It is empty if a controller has no scale, as a
  // DaemonSet has none, or is not in the input.
  std::optional<int> scale = 0;
  bool lacks_controller = false;  // whether `scale` is empty because a controller is not in the input

  // Returns how many pods must stay healthy. The result is empty if the disruption controller cannot work
  // that out, in which case it allows no disruption.
  [[nodiscard]] std::optional<int> desired_healthy(const DisruptionBudget& budget) const;
  [[nodiscard]] int disruptions_allowed(const DisruptionBudget& budget) const;
  [[nodiscard]] BudgetStatus status(const DisruptionBudget& budget) const;
};

// Returns the coverage of each of the snapshot's budgets, in the order of `snapshot.budgets`.
std::vector<BudgetCoverage> budget_coverage(const Snapshot& snapshot);

std::vector<const DisruptionBudget*> budgets_of(const Pod& pod, const Snapshot& snapshot);

// Works out `disruptions_allowed`, as the disruption controller would, for budgets without a status.
void compute_budget_status(Snapshot& snapshot);

}  // namespace kubestow::workload
