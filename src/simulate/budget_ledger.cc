#include "simulate/budget_ledger.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

namespace kubestow::simulate {

BudgetLedger::BudgetLedger(const StateLayout& layout)
    : layout_(layout), budgets_by_slot_class_(layout.slot_classes.size()) {
  for (std::size_t index = 0; index < layout.slot_classes.size(); ++index) {
    const SlotClass& slot_class = layout.slot_classes[index];
    for (const DisruptionBudget* budget :
         layout.baseline.budgets_of(*layout.participants[slot_class.participant].spec.group)) {
      if (!budget->covers(*layout.pods[slot_class.slots.first])) continue;
      join(accounts_.try_emplace(budget, Account{layout.baseline.coverage_of(*budget), {}}).first->second,
           *budget, slot_class);
      budgets_by_slot_class_[index].push_back(budget);
    }
  }
}

std::string BudgetLedger::refusal(const State& state, std::uint32_t slot) const {
  const std::vector<const DisruptionBudget*>& budgets = budgets_by_slot_class_[layout_.class_of_slot[slot]];
  const auto [blocker, coverage] = api_answer(state, slot);
  if (blocker == workload::EvictionBlocker::none) return "";
  if (blocker == workload::EvictionBlocker::two_budgets) {
    return fmt::format(
        "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support. "
        "They are {} and {}",
        budgets[0]->name, budgets[1]->name);
  }
  if (const auto& failure = budgets[0]->sync_failure)
    return fmt::format("The disruption budget {} allows no eviction, as its controller reports: {}",
                       budgets[0]->name, *failure);
  const std::optional<int> desired = coverage.desired_healthy(*budgets[0]);
  return "Cannot evict pod as it would violate the pod's disruption budget. The disruption budget " +
         budgets[0]->name +
         (desired ? fmt::format(" needs {} healthy pods and has {} currently", *desired, coverage.healthy)
                  : " has no size to count from, and so allows none");
}

// Adds a slot class to the account. With a participant's first class, it also takes the participant's pods
// out of the baseline's healthy count, and corrects the scale for the size that is simulated.
void BudgetLedger::join(Account& account, const DisruptionBudget& budget, const SlotClass& slot_class) const {
  workload::BudgetCoverage& coverage = account.not_simulated;
  if (account.slot_classes.empty() || account.slot_classes.back()->participant != slot_class.participant) {
    const ParticipantSpec& spec = layout_.participants[slot_class.participant].spec;
    const ReplicaGroup& group = *spec.group;
    coverage.healthy -= static_cast<int>(absl::c_count_if(group.pods, [&](const PodPtr& pod) {
      return pod->active() && !pod->node_name.empty() && pod->status.ready && budget.covers(*pod);
    }));
    if (coverage.scale && group.can_scale()) *coverage.scale += spec.wanted - group.set.wanted();
  }
  account.slot_classes.push_back(&slot_class);
}

// Returns how the eviction API answers for the slot's pod, and the counts of the pod's first budget.
std::pair<workload::EvictionBlocker, workload::BudgetCoverage> BudgetLedger::api_answer(
    const State& state, std::uint32_t slot) const {
  const std::vector<const DisruptionBudget*>& budgets = budgets_by_slot_class_[layout_.class_of_slot[slot]];
  if (budgets.empty()) return {workload::EvictionBlocker::none, {}};
  const Account& account = accounts_.at(budgets[0]);
  workload::BudgetCoverage coverage = account.not_simulated;
  for (const SlotClass* slot_class : account.slot_classes)
    coverage.healthy +=
        slot_class->slots.count(state, [](const Slot& each) { return each.phase == Phase::ready; });
  return {workload::eviction_api_blocker(budgets, coverage.status(*budgets[0]), readiness(state, slot)),
          coverage};
}

workload::Readiness BudgetLedger::readiness(const State& state, std::uint32_t slot) const {
  const Phase phase = state.slots[slot].phase;
  if (phase <= Phase::starting || layout_.pods[slot]->status.pending) return workload::Readiness::pending;
  return phase == Phase::ready ? workload::Readiness::ready : workload::Readiness::unready;
}

}  // namespace kubestow::simulate
