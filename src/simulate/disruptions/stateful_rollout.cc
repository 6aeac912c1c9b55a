#include "simulate/transitions.h"

namespace kubestow::simulate {
namespace {

// The rollout of a StatefulSet, which replaces one pod at a time, from the highest ordinal down to the
// partition.
class StatefulRollout final : public Transitions {
 public:
  StatefulRollout(const StateLayout& layout, const VolumeTopology& volume_topology)
      : Transitions(layout, volume_topology),
        participant_(layout.participants.front()),
        partition_(static_cast<std::size_t>(participant_.set().update.partition)) {}

 private:
  [[nodiscard]] std::vector<std::uint32_t> vacancies(const State& state,
                                                     const Participant& participant) const override {
    return rolls(state, participant) ? identity_vacancies(state, participant, partition_)
                                     : Transitions::vacancies(state, participant);
  }

  // The controller deletes the old pod with the highest ordinal, provided that every ordinal above it has a
  // ready pod. Under OrderedReady, it waits until all ordinals have one.
  void add_disruption_actions(const State& state, BusySlots /*busy*/,
                              std::vector<Action>& actions) const override {
    const auto is_ready = [](const Slot& slot) { return slot.phase == Phase::ready; };
    if (participant_.set().update.type == UpdateStrategy::Type::on_delete) return;
    if (participant_.set().ordered && participant_.slots.count(state, is_ready) < participant_.wanted() &&
        !is_within_batch(state))
      return;
    if (layout().baseline.snapshot().version.has(Feature::stateful_max_unavailable))
      return add_stops_within_limit(state, actions);
    for (std::size_t index = participant_.identities.size(); index-- > partition_;) {
      const PodIdentity& identity = participant_.identities[index];
      for (const std::uint32_t slot : identity.old()) {
        if (state.slots[slot].active()) return actions.push_back({ActionKind::stop, slot});
      }
      if (identity.slots.count(state, is_ready) == 0) return;
    }
  }

  // Under OrderedReady, the controller deletes maxUnavailable pods at once. They are stopped one by one here,
  // so a batch goes on while the ordinals that it has reached have no new pod yet.
  [[nodiscard]] bool is_within_batch(const State& state) const {
    int stopped = 0;
    for (const PodIdentity& identity : participant_.identities) {
      if (identity.slots.count(state, [](const Slot& slot) { return slot.phase == Phase::ready; }) > 0)
        continue;
      if (identity.old().count(state, [](const Slot& slot) { return slot.phase == Phase::terminating; }) == 0)
        return false;
      ++stopped;
    }
    return stopped < most_unavailable_;
  }

  // With maxUnavailable, the highest old pod goes while fewer replicas than that are unavailable. From 1.37,
  // an old pod that is not ready goes first, and whatever the limit.
  void add_stops_within_limit(const State& state, std::vector<Action>& actions) const {
    const int unavailable = participant_.wanted() - participant_.slots.count(state, [](const Slot& slot) {
      return slot.phase == Phase::ready;
    });
    const bool replaces_unready =
        layout().baseline.snapshot().version.has(Feature::replaces_unavailable_replicas_first);
    std::optional<std::uint32_t> highest;
    for (std::size_t index = participant_.identities.size(); index-- > partition_;) {
      for (const std::uint32_t slot : participant_.identities[index].old()) {
        if (!state.slots[slot].active()) continue;
        if (replaces_unready && state.slots[slot].phase != Phase::ready)
          return actions.push_back({ActionKind::stop, slot});
        if (!highest) highest = slot;
      }
    }
    if (highest && unavailable < most_unavailable_) actions.push_back({ActionKind::stop, *highest});
  }

  const Participant& participant_;
  int most_unavailable_ =
      std::max(1, participant_.set().update.max_unavailable.rounded_down(participant_.wanted()));
  std::size_t partition_;
};

}  // namespace

std::unique_ptr<Transitions> make_stateful_rollout(const StateLayout& layout,
                                                   const VolumeTopology& volume_topology) {
  return std::make_unique<StatefulRollout>(layout, volume_topology);
}

}  // namespace kubestow::simulate
