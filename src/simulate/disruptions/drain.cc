#include <span>

#include "simulate/budget_ledger.h"
#include "simulate/transitions.h"

namespace kubestow::simulate {
namespace {

// A drain of some nodes at once, or of all in turn, as by `kubectl drain --ignore-daemonsets --force
// --delete-emptydir-data`. A drain in turn that hangs at a node goes on to the next, so that every workload
// is judged on its own pods.
class Drain final : public Transitions {
 public:
  Drain(const StateLayout& layout, const VolumeTopology& volume_topology)
      : Transitions(layout, volume_topology), budgets_(layout) {}

  [[nodiscard]] bool has_next_epoch(const State& state) const override { return state.epoch < last_epoch(); }

  [[nodiscard]] std::string eviction_blocker(const State& state, std::uint32_t slot) const override {
    return budgets_.refusal(state, slot);
  }

 private:
  [[nodiscard]] bool goes_in_turn() const {
    return layout().scenario.disruption == Disruption::drain_in_turn;
  }
  [[nodiscard]] std::size_t last_epoch() const {
    return goes_in_turn() ? layout().baseline.node_count() + 1 : 1;
  }

  // Gives up on the evictions that the last epoch left over, and requests those of the new epoch.
  void begin_epoch(State& state) const override {
    const bool in_turn = goes_in_turn();
    // The last epoch of a drain in turn drains nothing, although an added node has its index.
    const auto next_node = has_next_epoch(state) ? std::optional(NodeId{state.epoch - 1}) : std::nullopt;
    const std::span slots = state.slots;
    for (std::uint32_t index = 0; index < slots.size(); ++index) {
      Slot& slot = slots[index];
      if (slot.mark == Mark::eviction_requested) slot.mark = Mark::eviction_blocked;
      const bool is_drained = in_turn ? slot.node == next_node && slot.running()
                                      : slot.running() && layout().is_disrupted(slot.node, state);
      if (is_drained && !layout().pods[index]->is_daemon()) slot.mark = Mark::eviction_requested;
    }
  }

  // A pod has a starting phase only if a budget covers it and a drain in turn has yet to drain its node,
  // since the eviction API treats a starting pod differently from a ready one. Any other pod is ready at
  // once. That loses no run: its slow start could only delay other evictions, and those may come at any later
  // time anyway.
  [[nodiscard]] Phase phase_when_bound(const State& state, const Action& bind) const override {
    const bool matters =
        goes_in_turn() && state.epoch > 0 && index_of(bind.node) >= state.epoch && budgets_.covers(bind.slot);
    return matters ? Phase::starting : Phase::ready;
  }

  void add_disruption_actions(const State& state, std::vector<Action>& actions) const override {
    bool emptied = true;
    const std::span slots = state.slots;
    for (std::uint32_t index = 0; index < slots.size(); ++index) {
      const Slot& slot = slots[index];
      if (slot.is_at_rest()) continue;
      if (slot.mark == Mark::eviction_requested && budgets_.grants(state, index))
        actions.push_back({ActionKind::evict, index});
      emptied = emptied && slot.mark != Mark::eviction_requested && slot.phase != Phase::terminating;
    }
    // A drain in turn may move on as soon as the node is empty, even while replacements are pending or
    // starting.
    if (emptied && has_next_epoch(state)) actions.push_back({ActionKind::next_epoch});
  }

  BudgetLedger budgets_;
};

}  // namespace

std::unique_ptr<Transitions> make_drain(const StateLayout& layout, const VolumeTopology& volume_topology) {
  return std::make_unique<Drain>(layout, volume_topology);
}

}  // namespace kubestow::simulate
