#include "workload/budgets.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "model/selector_index.h"

namespace kubestow::workload {
namespace {

void add_scale(const Workload* workload, BudgetCoverage& coverage) {
  if (workload == nullptr) {
    coverage.lacks_controller = true;
    coverage.scale.reset();
    return;
  }
  for (const PodSet& set : workload->sets) {
    if (set.controller == Controller::daemon_set || set.controller == Controller::job) coverage.scale.reset();
    if (coverage.scale) *coverage.scale += set.wanted();
  }
}

}  // namespace

std::optional<int> BudgetCoverage::desired_healthy(const DisruptionBudget& budget) const {
  if (budget.sync_failure) return std::nullopt;
  if (budget.min_available && !budget.min_available->percent) return budget.min_available->value;
  if (lacks_controller) return budget.desired_healthy;
  const int expected = scale.value_or(0);
  if (expected == 0) return std::nullopt;
  if (budget.min_available) return budget.min_available->rounded_up(expected);
  if (!budget.max_unavailable) return std::nullopt;
  return std::max(0, expected - budget.max_unavailable->rounded_up(expected));
}

int BudgetCoverage::disruptions_allowed(const DisruptionBudget& budget) const {
  return std::max(0, healthy - desired_healthy(budget).value_or(healthy));
}

BudgetStatus BudgetCoverage::status(const DisruptionBudget& budget) const {
  return {healthy, desired_healthy(budget).value_or(0), disruptions_allowed(budget)};
}

std::vector<BudgetCoverage> budget_coverage(const Snapshot& snapshot) {
  std::vector<BudgetCoverage> coverage(snapshot.budgets.size());
  if (coverage.empty()) return coverage;
  SelectorIndex<std::size_t> index;
  for (std::size_t budget = 0; budget < coverage.size(); ++budget) {
    if (const std::optional<Selector>& selector = snapshot.budgets[budget].selector)
      index.add(*selector, budget);
  }
  absl::flat_hash_map<std::string, const Workload*> workloads;
  for (const Workload& workload : snapshot.workloads) workloads[workload.full_name()] = &workload;
  absl::flat_hash_set<std::pair<std::size_t, std::string>> counted;
  for (const auto& pod : snapshot.pods) {
    index.for_each_candidate(*pod->labels, [&](std::size_t budget) {
      if (!snapshot.budgets[budget].covers(*pod)) return;
      ++coverage[budget].pods;
      if (pod->active() && !pod->node_name.empty() && pod->status.ready) ++coverage[budget].healthy;
      if (pod->workload && counted.emplace(budget, pod->workload_name()).second)
        add_scale(workloads[pod->workload_name()], coverage[budget]);
    });
  }
  return coverage;
}

std::vector<const DisruptionBudget*> budgets_of(const Pod& pod, const Snapshot& snapshot) {
  std::vector<const DisruptionBudget*> budgets;
  for (const DisruptionBudget& budget : snapshot.budgets) {
    if (budget.covers(pod)) budgets.push_back(&budget);
  }
  return budgets;
}

void compute_budget_status(Snapshot& snapshot) {
  if (absl::c_all_of(snapshot.budgets,
                     [](const auto& budget) { return budget.disruptions_allowed.has_value(); }))
    return;
  const std::vector<BudgetCoverage> coverage = budget_coverage(snapshot);
  for (std::size_t index = 0; index < coverage.size(); ++index) {
    DisruptionBudget& budget = snapshot.budgets[index];
    if (!budget.disruptions_allowed) budget.disruptions_allowed = coverage[index].disruptions_allowed(budget);
  }
}

}  // namespace kubestow::workload
