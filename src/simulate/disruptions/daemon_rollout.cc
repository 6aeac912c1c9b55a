#include <absl/algorithm/container.h>

#include "simulate/transitions.h"

namespace kubestow::simulate {
namespace {

// The rollout of a DaemonSet. The controller takes the nodes in no particular order. With maxSurge it creates
// a node's new pod first, and deletes the old one once the new one is ready. Otherwise it deletes old pods
// within maxUnavailable, and creates each new pod once the old one has gone.
class DaemonRollout final : public Transitions {
 public:
  DaemonRollout(const StateLayout& layout, const VolumeTopology& volume_topology)
      : Transitions(layout, volume_topology),
        participant_(layout.participants.front()),
        surge_(participant_.set().update.max_surge.rounded_up(participant_.wanted())),
        unavailable_(
            std::max(1, participant_.set().update.max_unavailable.rounded_up(participant_.wanted()))) {
    // An unreachable node that is closed to new pods has no identity. Its old pod is deleted but stays
    // Terminating, and so uses up one of maxUnavailable for good.
    for (const PodPtr& pod : participant_.spec.group->pods) {
      const std::optional<NodeId> node = layout.baseline.find_node(pod->node_name);
      if (node && layout.baseline.node(*node).is_unreachable() && !absl::c_linear_search(layout.pods, pod))
        --unavailable_;
    }
  }

 private:
  static bool is_ready(const Slot& slot) { return slot.phase == Phase::ready; }
  // Whether the controller deletes old pods itself, which it does not under OnDelete.
  [[nodiscard]] bool replaces() const {
    return participant_.set().update.type == UpdateStrategy::Type::rolling;
  }

  // A pod for a node that is not ready is bound, but never starts.
  [[nodiscard]] Phase phase_when_bound(const State& /*state*/, const Action& bind) const override {
    const Baseline& baseline = layout().baseline;
    return index_of(bind.node) < baseline.node_count() && !baseline.node(bind.node).starts_pods()
               ? Phase::unready
               : Phase::ready;
  }

  [[nodiscard]] std::vector<std::uint32_t> vacancies(const State& state,
                                                     const Participant& participant) const override {
    if (!rolls(state, participant)) return Transitions::vacancies(state, participant);
    std::vector<std::uint32_t> slots;
    for (const PodIdentity& identity : participant.identities) {
      // With maxSurge, an old pod that is not ready gets a successor that the limit does not hold back.
      const bool open = surge_ > 0 && replaces() ? identity.old().count(state, is_ready) == 0
                                                 : identity.old().count(state, &Slot::present) == 0;
      if (open && !state.slots[identity.next.value()].present()) slots.push_back(identity.next.value());
    }
    return slots;
  }

  void add_disruption_actions(const State& state, BusySlots /*busy*/,
                              std::vector<Action>& actions) const override {
    if (!replaces()) return;
    // These are the nodes that count against maxUnavailable, or against maxSurge if there is one.
    const auto busy = absl::c_count_if(participant_.identities, [&](const PodIdentity& identity) {
      const Slot& next = state.slots[identity.next.value()];
      if (surge_ == 0 && !layout().baseline.snapshot().version.has(Feature::counts_unavailable_old_daemons) &&
          identity.old().count(state, &Slot::active) > 0)
        return false;
      if (surge_ == 0) return identity.slots.count(state, is_ready) == 0;
      return next.present() && !is_ready(next) && identity.old().count(state, &Slot::active) > 0;
    });
    for (const PodIdentity& identity : participant_.identities) {
      const Slot& next = state.slots[identity.next.value()];
      for (const std::uint32_t slot : identity.old()) {
        const Slot& old = state.slots[slot];
        if (!old.active()) continue;
        if (surge_ == 0 ? !is_ready(old) || busy < unavailable_ : is_ready(next))
          actions.push_back({ActionKind::stop, slot});
        if (is_ready(old) && !next.present() && busy < surge_ && is_admitted(state, identity.next.value()))
          actions.push_back({ActionKind::create, identity.next.value()});
      }
    }
  }

  const Participant& participant_;
  int surge_;
  int unavailable_;
};

}  // namespace

std::unique_ptr<Transitions> make_daemon_rollout(const StateLayout& layout,
                                                 const VolumeTopology& volume_topology) {
  return std::make_unique<DaemonRollout>(layout, volume_topology);
}

}  // namespace kubestow::simulate
