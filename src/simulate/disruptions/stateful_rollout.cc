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
  void add_disruption_actions(const State& state, std::vector<Action>& actions) const override {
    const auto is_ready = [](const Slot& slot) { return slot.phase == Phase::ready; };
    if (participant_.set().update.type == UpdateStrategy::Type::on_delete) return;
    if (participant_.set().ordered && participant_.slots.count(state, is_ready) < participant_.wanted())
      return;
    for (std::size_t index = participant_.identities.size(); index-- > partition_;) {
      const PodIdentity& identity = participant_.identities[index];
      for (const std::uint32_t slot : identity.old()) {
        if (state.slots[slot].active()) return actions.push_back({ActionKind::stop, slot});
      }
      if (identity.slots.count(state, is_ready) == 0) return;
    }
  }

  const Participant& participant_;
  std::size_t partition_;
};

}  // namespace

std::unique_ptr<Transitions> make_stateful_rollout(const StateLayout& layout,
                                                   const VolumeTopology& volume_topology) {
  return std::make_unique<StatefulRollout>(layout, volume_topology);
}

}  // namespace kubestow::simulate
