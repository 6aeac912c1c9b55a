#include "simulate/deletion_order.h"
#include "simulate/transitions.h"

namespace kubestow::simulate {
namespace {

// The rollout of a Deployment, by RollingUpdate or Recreate.
//
// To save states, a new pod has no starting phase. Any number of the new pods that are bound may be ready
// when the controller looks, so it may scale the old ReplicaSets down to any size between what it would
// choose if none were ready and what it would choose if all were. That covers every order in which they
// become ready. The exception is a pod that must wait for a disk (VolumeTopology::exclusive_claim()).
class DeploymentRollout final : public Transitions {
 public:
  DeploymentRollout(const StateLayout& layout, const VolumeTopology& volume_topology)
      : Transitions(layout, volume_topology),
        participant_(layout.participants.front()),
        old_{participant_.slots.first, participant_.next.first},
        recreates_(participant_.set().update.type == UpdateStrategy::Type::recreate),
        shares_disk_(!volume_topology.exclusive_claim().empty()),
        limits_(deployment_limits(participant_.set().update, participant_.wanted())) {}

 private:
  void begin_epoch(State& state) const override {
    const bool all_go =
        participant_.spec.without_old_pods || (recreates_ && !participant_.set().update.paused);
    state.old_wanted = all_go ? 0 : std::max(participant_.wanted(), old_.count(state, &Slot::active));
    if (!all_go) return;
    for (const std::uint32_t index : old_) {
      Slot& slot = state.slots[index];
      if (slot.active()) slot = slot.bound() ? Slot{slot.phase, Mark::to_delete, slot.node} : Slot{};
    }
  }

  // Whether the old ReplicaSets have yet to delete pods after a scale-down. The Deployment waits meanwhile:
  // deleting takes one API call and creating takes several, so the deletions are assumed to come first.
  [[nodiscard]] bool is_deleting(const State& state) const {
    return old_.count(state, &Slot::active) > state.old_wanted;
  }

  [[nodiscard]] std::vector<std::uint32_t> vacancies(const State& state,
                                                     const Participant& participant) const override {
    if (!rolls(state, participant)) return Transitions::vacancies(state, participant);
    if (participant.set().update.paused || is_deleting(state) ||
        (recreates_ && old_.count(state, &Slot::present) > 0))
      return {};
    const int allowed =
        std::min(participant.wanted(), participant.wanted() + limits_.surge - state.old_wanted);
    return absent_slots(state, participant.next, allowed - participant.next.count(state, &Slot::active));
  }

  [[nodiscard]] Surplus surplus(const State& state, const Participant& participant) const override {
    if (!rolls(state, participant)) return Transitions::surplus(state, participant);
    return {old_, undeleted_count(state, old_) - state.old_wanted};
  }

  [[nodiscard]] bool is_disk_elsewhere(const State& state, NodeId node) const {
    return shares_disk_ &&
           old_.count(state, [&](const Slot& slot) { return slot.bound() && slot.node != node; }) > 0;
  }
  [[nodiscard]] Phase phase_when_bound(const State& state, const Action& bind) const override {
    return layout().slot_class(bind.slot).revision == Revision::next && is_disk_elsewhere(state, bind.node)
               ? Phase::starting
               : Phase::ready;
  }
  [[nodiscard]] bool can_start(const State& state, std::uint32_t slot) const override {
    return !is_disk_elsewhere(state, state.slots[slot].node);
  }

  void add_disruption_actions(const State& state, BusySlots /*busy*/,
                              std::vector<Action>& actions) const override {
    if (participant_.set().update.paused || is_deleting(state)) return;
    const int least_available = participant_.wanted() - limits_.unavailable;
    const int fewest = std::max(0, least_available - participant_.next.count(state, [](const Slot& slot) {
      return slot.phase == Phase::ready;
    }));
    const int most = participant_.set().update.keeps_old_pods ? 0 : least_available;
    for (int size = std::min(state.old_wanted - 1, most); size >= fewest; --size)
      actions.push_back({ActionKind::scale_down_old, static_cast<std::uint32_t>(size)});
  }

  const Participant& participant_;
  SlotRange old_;  // the slots of all revisions but the new one
  bool recreates_;
  bool shares_disk_;
  RollingLimits limits_;
};

}  // namespace

RollingLimits deployment_limits(const UpdateStrategy& update, int replicas) {
  if (update.type == UpdateStrategy::Type::recreate) return {0, replicas};
  RollingLimits limits{update.max_surge.rounded_up(replicas), update.max_unavailable.rounded_down(replicas)};
  // If both round to zero, the controller allows one unavailable pod, so that the rollout can proceed.
  if (limits.surge == 0 && limits.unavailable == 0) limits.unavailable = 1;
  return {std::min(limits.surge, replicas), std::min(limits.unavailable, replicas)};
}

std::unique_ptr<Transitions> make_deployment_rollout(const StateLayout& layout,
                                                     const VolumeTopology& volume_topology) {
  return std::make_unique<DeploymentRollout>(layout, volume_topology);
}

}  // namespace kubestow::simulate
