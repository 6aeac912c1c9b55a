#include "simulate/preemption_exposure.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

namespace kubestow::simulate {
namespace {

bool is_spared(const Exposure& exposure, const ReplicaGroup* group) {
  return group != nullptr && !exposure.spared.empty() && exposure.spared[group->index];
}

// Whether preempting any pod of the budget breaks it, now and with every pod ready.
bool is_closed(const DisruptionBudget& budget, const Baseline& baseline) {
  workload::BudgetCoverage coverage = baseline.coverage_of(budget);
  coverage.healthy = coverage.pods;
  // kube-scheduler passes over a budget whose selector is empty.
  return budget.disruptions_allowed.value_or(0) == 0 && coverage.disruptions_allowed(budget) == 0 &&
         !coverage.lacks_controller && budget.disrupted_pods.empty() && budget.selector &&
         !budget.selector->empty();
}

}  // namespace

bool Exposure::exposes(const ReplicaGroup* group, const Pod& pod, NodeId node) const {
  return index_of(node) < ceilings.size() && pod.priority() < ceilings[node] && !is_spared(*this, group);
}

bool Exposure::exposes(const Baseline& baseline, const ReplicaGroup& group) const {
  return absl::c_any_of(group.pods, [&](const PodPtr& pod) {
    const std::optional<NodeId> node =
        pod->priority() < highest ? baseline.find_node(pod->node_name) : std::nullopt;
    return node && exposes(&group, *pod, *node);
  });
}

Scenario with_victims(const Baseline& baseline, Scenario scenario, const Exposure& exposure,
                      AddedVictims added) {
  std::vector<bool> takes_part(baseline.replica_groups().size());
  for (ParticipantSpec& spec : scenario.participants) {
    takes_part[spec.group->index] = true;
    const bool has_low_template =
        spec.group->is_replaced() &&
        spec.group->make_many(Revision::current, 1)[0]->priority() < exposure.highest;
    const bool has_low_pod = absl::c_any_of(
        spec.group->pods, [&](const PodPtr& pod) { return pod->priority() < exposure.highest; });
    spec.may_be_preempted |=
        (has_low_template || has_low_pod || spec.group->set.earlier_pod) && !is_spared(exposure, spec.group);
  }
  if (added == AddedVictims::none) return scenario;
  for (const ReplicaGroup& group : baseline.replica_groups()) {
    if (!takes_part[group.index] && (added == AddedVictims::all || !group.is_daemon()) &&
        exposure.exposes(baseline, group))
      scenario.participants.push_back({&group, group.set.wanted(), true});
  }
  return scenario;
}

std::vector<bool> groups_with_closed_budgets(const Baseline& baseline, const Scenario& scenario) {
  // A rollout's surge, or a replica that is still to come, may open a budget.
  absl::flat_hash_set<const DisruptionBudget*> may_open;
  for (std::size_t index = 0; index < scenario.participants.size(); ++index) {
    const ParticipantSpec& spec = scenario.participants[index];
    const auto& budgets = baseline.budgets_of(*spec.group);
    if (scenario.rolls(index) || !spec.is_steady()) may_open.insert(budgets.begin(), budgets.end());
  }
  std::vector<bool> groups;
  for (const ReplicaGroup& group : baseline.replica_groups()) {
    const auto protects = [&](const DisruptionBudget* budget) {
      const auto is_covered = [&](const PodPtr& pod) {
        return !pod->labels->empty() && budget->covers(*pod);
      };
      return !may_open.contains(budget) && is_closed(*budget, baseline) &&
             absl::c_all_of(group.pods, is_covered) &&
             (!group.is_replaced() || is_covered(group.make_many(Revision::current, 1)[0]));
    };
    if (group.is_daemon() || absl::c_none_of(baseline.budgets_of(group), protects)) continue;
    groups.resize(baseline.replica_groups().size());
    groups[group.index] = true;
  }
  return groups;
}

}  // namespace kubestow::simulate
