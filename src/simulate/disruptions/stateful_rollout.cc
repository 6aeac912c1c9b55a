#include "simulate/transitions.h"

namespace kubestow::simulate {
namespace {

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

  // From the highest ordinal down, the first pod that is old goes, and the first that is not ready stops
  // the search. Under OrderedReady, any pod that is not ready does.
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
