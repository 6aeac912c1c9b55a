#pragma once

#include <string>
#include <vector>

#include "simulate/state_layout.h"
#include "workload/eviction.h"

namespace kubestow::simulate {

// The eviction API's answers for the simulated pods. Disruption budgets are worked out afresh from the state
// for each eviction.
class BudgetLedger {
 public:
  explicit BudgetLedger(const StateLayout& layout);

  [[nodiscard]] bool covers(std::uint32_t slot) const {
    return !budgets_by_slot_class_[layout_.class_of_slot[slot]].empty();
  }
  [[nodiscard]] bool grants(const State& state, std::uint32_t slot) const {
    return api_answer(state, slot).first == workload::EvictionBlocker::none;
  }
  // The API's reason for refusing to evict the slot's pod; empty if it would evict it.
  [[nodiscard]] std::string refusal(const State& state, std::uint32_t slot) const;

 private:
  // One PodDisruptionBudget, with the slot classes that it covers.
  struct Account {
    // `healthy` leaves out the simulated pods, while `scale` includes the participants at their wanted sizes.
    workload::BudgetCoverage not_simulated;
    std::vector<const SlotClass*> slot_classes;
  };

  void join(Account& account, const DisruptionBudget& budget, const SlotClass& slot_class) const;
  [[nodiscard]] std::pair<workload::EvictionBlocker, workload::BudgetCoverage> api_answer(
      const State& state, std::uint32_t slot) const;
  [[nodiscard]] workload::Readiness readiness(const State& state, std::uint32_t slot) const;

  const StateLayout& layout_;
  absl::flat_hash_map<const DisruptionBudget*, Account> accounts_;
  std::vector<std::vector<const DisruptionBudget*>> budgets_by_slot_class_;
};

}  // namespace kubestow::simulate
