#include "workload/budgets.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "model/selector_index.h"

namespace kubestow {
namespace {

struct Covered {
  int pods = 0;
  int healthy = 0;
  absl::flat_hash_set<std::string> workloads;
};

// Empty if a controller has no scale, which stops the disruption controller from allowing anything.
std::optional<int> total_scale(const Covered& covered,
                               const absl::flat_hash_map<std::string, const Workload*>& workloads) {
  int scale = 0;
  for (const std::string& name : covered.workloads) {
    const auto found = workloads.find(name);
    if (found == workloads.end()) return std::nullopt;
    for (const PodSet& set : found->second->sets) {
      if (set.controller == Controller::daemon_set || set.controller == Controller::job) return std::nullopt;
      scale += set.wanted();
    }
  }
  return scale;
}

int disruptions_allowed(const DisruptionBudget& budget, const Covered& covered, std::optional<int> scale) {
  const bool by_count = budget.min_available && !budget.min_available->percent;
  const int expected = by_count ? covered.pods : scale.value_or(0);
  if (expected == 0) return 0;
  if (budget.min_available) return std::max(0, covered.healthy - budget.min_available->rounded_up(expected));
  if (!budget.max_unavailable) return 0;
  return std::max(0, covered.healthy - std::max(0, expected - budget.max_unavailable->rounded_up(expected)));
}

}  // namespace

void compute_budget_status(Snapshot& snapshot) {
  SelectorIndex<DisruptionBudget*> index;
  absl::flat_hash_map<DisruptionBudget*, Covered> coverage;
  for (DisruptionBudget& budget : snapshot.budgets) {
    if (budget.disruptions_allowed || !budget.selector) continue;
    index.add(*budget.selector, &budget);
    coverage[&budget] = {};
  }
  if (coverage.empty()) return;
  for (const auto& pod : snapshot.pods) {
    index.for_each_candidate(*pod->labels, [&](DisruptionBudget* budget) {
      if (budget->ns != pod->ns || !budget->selector->matches(*pod->labels)) return;
      Covered& covered = coverage[budget];
      ++covered.pods;
      if (pod->active() && !pod->node_name.empty() && pod->status.ready) ++covered.healthy;
      if (pod->workload) covered.workloads.insert(pod->workload_name());
    });
  }
  absl::flat_hash_map<std::string, const Workload*> workloads;
  for (const Workload& workload : snapshot.workloads) workloads[workload.full_name()] = &workload;
  for (auto& [budget, covered] : coverage) {
    budget->disruptions_allowed = disruptions_allowed(*budget, covered, total_scale(covered, workloads));
  }
}

}  // namespace kubestow
