#include "simulate/script.h"

namespace kubestow::simulate {
namespace {

// The lost nodes' pods are evicted one by one, in any order, as their tolerations expire.
class Outage final : public Script {
 public:
  using Script::Script;

 private:
  void begin_act(State& state) const override {
    for (std::uint32_t index = 0; index < state.slots.size(); ++index) {
      Slot& slot = state.slots[index];
      if (!slot.running() || !cast().is_hit(slot.node, state)) continue;
      slot.phase = Phase::unready;
      if (is_evicted_from_lost_node(*cast().pods[index])) slot.mark = Mark::doomed;
    }
  }

  [[nodiscard]] Phase phase_when_bound(const State& state, const Move& bind) const override {
    return state.act > 0 && cast().is_hit(bind.node, state) ? Phase::unready : Phase::ready;
  }
};

}  // namespace

std::unique_ptr<Script> make_outage(const Cast& cast, const Homes& homes) {
  return std::make_unique<Outage>(cast, homes);
}

}  // namespace kubestow::simulate
