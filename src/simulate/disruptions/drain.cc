#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "simulate/transitions.h"
#include "workload/eviction.h"

namespace kubestow::simulate {
namespace {

// A drain or an upgrade, as by `kubectl drain --ignore-daemonsets --force --delete-emptydir-data`. Disruption
// budgets are worked out afresh from the state for each eviction. An upgrade that hangs at a node goes on to
// the next, so that every workload is judged on its own pods.
class Drain final : public Transitions {
 public:
  Drain(const StateLayout& layout, const VolumeTopology& volume_topology)
      : Transitions(layout, volume_topology), budgets_by_slot_class_(layout.slot_classes.size()) {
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

  [[nodiscard]] bool has_next_epoch(const State& state) const override { return state.epoch < last_epoch(); }

  [[nodiscard]] std::string eviction_blocker(const State& state, std::uint32_t slot) const override {
    const std::vector<const DisruptionBudget*>& budgets =
        budgets_by_slot_class_[layout().class_of_slot[slot]];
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

 private:
  // One PodDisruptionBudget, with the slot classes that it covers.
  struct Account {
    // `healthy` leaves out the simulated pods, while `scale` includes the participants at their wanted sizes.
    workload::BudgetCoverage not_simulated;
    std::vector<const SlotClass*> slot_classes;
  };

  // Adds a slot class to the account. With a participant's first class, it also takes the participant's pods
  // out of the baseline's healthy count, and corrects the scale for the size that is simulated.
  void join(Account& account, const DisruptionBudget& budget, const SlotClass& slot_class) const {
    workload::BudgetCoverage& coverage = account.not_simulated;
    if (account.slot_classes.empty() || account.slot_classes.back()->participant != slot_class.participant) {
      const ParticipantSpec& spec = layout().participants[slot_class.participant].spec;
      const ReplicaGroup& group = *spec.group;
      coverage.healthy -= static_cast<int>(absl::c_count_if(group.pods, [&](const PodPtr& pod) {
        return pod->active() && !pod->node_name.empty() && pod->status.ready && budget.covers(*pod);
      }));
      if (coverage.scale && group.can_scale()) *coverage.scale += spec.wanted - group.set.wanted();
    }
    account.slot_classes.push_back(&slot_class);
  }

  // Returns how the eviction API answers for the slot's pod, and the counts of the pod's first budget.
  [[nodiscard]] std::pair<workload::EvictionBlocker, workload::BudgetCoverage> api_answer(
      const State& state, std::uint32_t slot) const {
    const std::vector<const DisruptionBudget*>& budgets =
        budgets_by_slot_class_[layout().class_of_slot[slot]];
    if (budgets.empty()) return {workload::EvictionBlocker::none, {}};
    const Account& account = accounts_.at(budgets[0]);
    workload::BudgetCoverage coverage = account.not_simulated;
    for (const SlotClass* slot_class : account.slot_classes)
      coverage.healthy +=
          slot_class->slots.count(state, [](const Slot& each) { return each.phase == Phase::ready; });
    return {workload::eviction_api_blocker(budgets, coverage.status(*budgets[0]), readiness(state, slot)),
            coverage};
  }

  [[nodiscard]] workload::Readiness readiness(const State& state, std::uint32_t slot) const {
    const Phase phase = state.slots[slot].phase;
    if (phase <= Phase::starting || layout().pods[slot]->status.pending)
      return workload::Readiness::pending;
    return phase == Phase::ready ? workload::Readiness::ready : workload::Readiness::unready;
  }

  [[nodiscard]] bool upgrades() const { return layout().scenario.disruption == Disruption::drain_in_turn; }
  [[nodiscard]] std::size_t last_epoch() const { return upgrades() ? layout().baseline.node_count() + 1 : 1; }

  // Gives up on the evictions that the last epoch left over, and requests those of the new epoch.
  void begin_epoch(State& state) const override {
    for (std::uint32_t index = 0; index < state.slots.size(); ++index) {
      Slot& slot = state.slots[index];
      if (slot.mark == Mark::eviction_requested) slot.mark = Mark::eviction_blocked;
      if (!slot.running()) continue;
      // The last epoch of an upgrade drains nothing, although an added node has its index.
      const bool is_drained = upgrades() ? index_of(slot.node) + 1 == state.epoch && has_next_epoch(state)
                                         : layout().is_disrupted(slot.node, state);
      if (is_drained && !layout().pods[index]->is_daemon()) slot.mark = Mark::eviction_requested;
    }
  }

  // A pod has a starting phase only if a budget covers it and an upgrade has yet to drain its node, since the
  // eviction API treats a starting pod differently from a ready one. Any other pod is ready at once. That
  // loses no run: its slow start could only delay other evictions, and those may come at any later time
  // anyway.
  [[nodiscard]] Phase phase_when_bound(const State& state, const Action& bind) const override {
    const bool matters = upgrades() && state.epoch > 0 && index_of(bind.node) >= state.epoch &&
                         !budgets_by_slot_class_[layout().class_of_slot[bind.slot]].empty();
    return matters ? Phase::starting : Phase::ready;
  }

  void add_disruption_actions(const State& state, std::vector<Action>& actions) const override {
    bool emptied = true;
    for (std::uint32_t index = 0; index < state.slots.size(); ++index) {
      const Slot& slot = state.slots[index];
      if (slot.mark == Mark::eviction_requested &&
          api_answer(state, index).first == workload::EvictionBlocker::none)
        actions.push_back({ActionKind::evict, index});
      emptied = emptied && slot.mark != Mark::eviction_requested && slot.phase != Phase::terminating;
    }
    // An upgrade may move on as soon as the node is empty, even while replacements are pending or starting.
    if (emptied && has_next_epoch(state)) actions.push_back({ActionKind::next_epoch});
  }

  absl::flat_hash_map<const DisruptionBudget*, Account> accounts_;
  std::vector<std::vector<const DisruptionBudget*>> budgets_by_slot_class_;
};

}  // namespace

std::unique_ptr<Transitions> make_drain(const StateLayout& layout, const VolumeTopology& volume_topology) {
  return std::make_unique<Drain>(layout, volume_topology);
}

}  // namespace kubestow::simulate
