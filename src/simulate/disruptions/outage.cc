#include "simulate/transitions.h"

namespace kubestow::simulate {
namespace {

// The loss of nodes. Their pods all become unready at once. They are then evicted one by one, in any order,
// as their tolerations expire, and stay Terminating.
class Outage final : public Transitions {
 public:
  using Transitions::Transitions;

 private:
  void begin_epoch(State& state) const override {
    for (std::uint32_t index = 0; index < state.slots.size(); ++index) {
      Slot& slot = state.slots[index];
      if (!slot.running() || !layout().is_disrupted(slot.node, state)) continue;
      slot.phase = Phase::unready;
      if (is_evicted_from_lost_node(*layout().pods[index])) slot.mark = Mark::to_delete;
    }
  }

  [[nodiscard]] Phase phase_when_bound(const State& state, const Action& bind) const override {
    return state.epoch > 0 && layout().is_disrupted(bind.node, state) ? Phase::unready : Phase::ready;
  }
};

}  // namespace

std::unique_ptr<Transitions> make_outage(const StateLayout& layout, const VolumeTopology& volume_topology) {
  return std::make_unique<Outage>(layout, volume_topology);
}

}  // namespace kubestow::simulate
