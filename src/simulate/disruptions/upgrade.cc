#include <absl/algorithm/container.h>

#include "simulate/budget_ledger.h"
#include "simulate/transitions.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

bool is_draining(NodePhase phase) {
  return phase == NodePhase::draining || phase == NodePhase::draining_for_good;
}

// The replacement of a group's nodes by a provider's Procedure. A provider stops waiting for a drain only
// when nothing else can happen. If it then gives up, the run goes on as if the node had been replaced, so
// that every workload is judged on its own pods.
class Upgrade final : public Transitions {
 public:
  Upgrade(const StateLayout& layout, const VolumeTopology& volume_topology)
      : Transitions(layout, volume_topology), procedure_(*layout.scenario.procedure), budgets_(layout) {}

  [[nodiscard]] bool has_next_epoch(const State& state) const override {
    return state.epoch == 0 || absl::c_any_of(state.slots, [](const Slot& slot) {
             return slot.mark == Mark::eviction_requested;
           });
  }

  [[nodiscard]] std::string eviction_blocker(const State& state, std::uint32_t slot) const override {
    if (is_protected(slot)) return "The pod has the annotation karpenter.sh/do-not-disrupt";
    return procedure_.ignores_budgets ? "" : budgets_.refusal(state, slot);
  }

  [[nodiscard]] std::vector<Action> provider_steps(const State& state) const override {
    std::vector<Action> steps;
    if (state.epoch == 0) return steps;
    schedule::NodeSet occupied;
    for (const Slot& slot : state.slots) {
      if (slot.node != kNoNode && (slot.mark == Mark::eviction_requested || slot.mark == Mark::to_delete ||
                                   slot.phase == Phase::terminating))
        occupied.insert(slot.node);
    }
    for (std::size_t index = 0; index < state.node_phases.size(); ++index) {
      const auto node = static_cast<NodeId>(index);
      if (is_draining(state.node_phases[node]) && !occupied.contains(node))
        steps.push_back({.kind = ActionKind::retire_node, .node = node});
    }
    procedure_.add_steps(state, steps);
    return steps;
  }

 private:
  [[nodiscard]] bool is_protected(std::uint32_t slot) const {
    return procedure_.obeys_do_not_disrupt &&
           workload::is_protected_from_disruption(*layout().pods[slot], procedure_.now);
  }
  [[nodiscard]] bool needs_eviction(const State& state, std::uint32_t slot) const {
    return state.slots[slot].running() && !layout().pods[slot]->is_daemon();
  }
  void hold_up(State& state, std::uint32_t slot, Mark mark) const {
    state.slots[slot].mark = mark;
    state.harms[layout().slot_class(slot).participant].held_up = true;
  }

  // The first epoch begins the upgrade. Any further one ends the wait for the drains that hang.
  void begin_epoch(State& state) const override {
    const bool begins = std::exchange(state.epoch, 1) == 1;
    for (std::uint32_t index = 0; index < state.slots.size(); ++index) {
      const Slot& slot = state.slots[index];
      if (slot.mark == Mark::eviction_requested)
        hold_up(state, index, procedure_.forces ? Mark::to_delete : Mark::eviction_blocked);
      if (begins && needs_eviction(state, index) && procedure_.held_nodes.contains(slot.node))
        hold_up(state, index, Mark::eviction_blocked);
    }
    for (std::size_t participant = 0; begins && participant < state.harms.size(); ++participant)
      note_loss(state, participant);
  }

  void note_loss(State& state, std::size_t participant) const override {
    const auto is_ready = [](const Slot& slot) { return slot.phase == Phase::ready; };
    if (state.epoch > 0 && layout().participants[participant].slots.count(state, is_ready) == 0)
      state.harms[participant].went_down = true;
  }

  // How long a pod takes to start matters to its budget, and to whether its workload stays up.
  [[nodiscard]] Phase phase_when_bound(const State& state, const Action& bind) const override {
    const bool matters =
        budgets_.covers(bind.slot) || !state.harms[layout().slot_class(bind.slot).participant].went_down;
    return state.epoch > 0 && matters ? Phase::starting : Phase::ready;
  }

  void add_disruption_actions(const State& state, BusySlots busy,
                              std::vector<Action>& actions) const override {
    for (const std::uint32_t index : busy) {
      if (state.slots[index].mark == Mark::eviction_requested && !is_protected(index) &&
          (procedure_.ignores_budgets || budgets_.grants(state, index)))
        actions.push_back({ActionKind::evict, index});
    }
  }

  void take_provider_step(State& state, const Action& step) const override {
    add_nodes(state, step.offerings,
              step.kind == ActionKind::launch_nodes ? step.phase : NodePhase::upgraded);
    if (step.kind == ActionKind::retire_node) return retire(state, step.node);
    if (step.kind == ActionKind::launch_nodes) {
      if (step.node != kNoNode) state.node_phases[step.node] = NodePhase::deleted;
      if (procedure_.cordons_all) absl::c_replace(state.node_phases, NodePhase::old, NodePhase::cordoned);
      return;
    }
    state.node_phases[step.node] = step.phase;
    for (std::uint32_t slot = 0; slot < state.slots.size(); ++slot) {
      if (state.slots[slot].node == step.node && needs_eviction(state, slot))
        state.slots[slot].mark = Mark::eviction_requested;
    }
    for (const std::uint32_t slot : step.victims) hold_up(state, slot, Mark::eviction_blocked);
  }

  static void add_nodes(State& state, const std::vector<capacity::OfferingId>& offerings, NodePhase phase) {
    state.added.insert(state.added.end(), offerings.begin(), offerings.end());
    state.node_phases.resize(state.node_phases.size() + offerings.size(), phase);
  }

  // The pods that are still on the node are daemons, tolerate the cordon, or have been given up on.
  void retire(State& state, NodeId node) const {
    std::vector<std::uint32_t> left;
    for (std::uint32_t slot = 0; slot < state.slots.size(); ++slot) {
      if (state.slots[slot].node != node) continue;
      left.push_back(slot);
      if (procedure_.needs_empty_nodes && needs_eviction(state, slot))
        hold_up(state, slot, Mark::eviction_blocked);
    }
    const bool comes_back = state.node_phases[node] == NodePhase::draining;
    if (comes_back && procedure_.reimages) {
      state.node_phases[node] = NodePhase::upgraded;
    } else if (absl::c_any_of(left, [&](std::uint32_t slot) {
                 return state.slots[slot].mark == Mark::eviction_blocked;
               })) {
      state.node_phases[node] = NodePhase::abandoned;
      if (comes_back) add_nodes(state, {procedure_.replacements.at(node)}, NodePhase::upgraded);
    } else {
      state.node_phases[node] = comes_back ? NodePhase::awaited : NodePhase::deleted;
      for (const std::uint32_t slot : left) state.slots[slot] = {};
      for (const std::uint32_t slot : left) {
        note_loss(state, layout().slot_class(slot).participant);
        create_pods(state, layout().participant(slot));
      }
    }
  }

  const Procedure& procedure_;
  BudgetLedger budgets_;
};

}  // namespace

std::unique_ptr<Transitions> make_upgrade(const StateLayout& layout, const VolumeTopology& volume_topology) {
  return std::make_unique<Upgrade>(layout, volume_topology);
}

}  // namespace kubestow::simulate
