#include "simulate/deletion_order.h"
#include "simulate/script.h"

namespace kubestow::simulate {
namespace {

// Readiness is not part of the state. Any number of the new pods that are bound may be ready when the
// controller looks, so it may shrink the old ReplicaSets by anything up to what all of them allow.
class DeploymentRollout final : public Script {
 public:
  DeploymentRollout(const Cast& cast, const Homes& homes)
      : Script(cast, homes),
        part_(cast.parts.front()),
        old_{part_.slots.first, part_.next.first},
        recreates_(part_.set().update.type == UpdateStrategy::Type::recreate),
        limits_(deployment_limits(part_.set().update, part_.wanted())) {}

 private:
  void begin_act(State& state) const override {
    const bool all_go = part_.player.without_old_pods || (recreates_ && !part_.set().update.paused);
    state.old_wanted = all_go ? 0 : std::max(part_.wanted(), old_.count(state, &Slot::active));
    if (!all_go) return;
    for (const std::uint32_t index : old_) {
      Slot& slot = state.slots[index];
      if (slot.active()) slot = slot.bound() ? Slot{slot.phase, Mark::doomed, slot.node} : Slot{};
    }
  }

  // Deleting takes one call, and creating several, so the deletions are taken to come first.
  [[nodiscard]] bool is_deleting(const State& state) const {
    return old_.count(state, &Slot::active) > state.old_wanted;
  }

  [[nodiscard]] std::vector<std::uint32_t> vacancies(const State& state, const Part& part) const override {
    if (!rolls(state, part)) return Script::vacancies(state, part);
    if (part.set().update.paused || is_deleting(state) ||
        (recreates_ && old_.count(state, &Slot::present) > 0))
      return {};
    const int allowed = std::min(part.wanted(), part.wanted() + limits_.surge - state.old_wanted);
    return absent_slots(state, part.next, allowed - part.next.count(state, &Slot::active));
  }

  [[nodiscard]] Surplus surplus(const State& state, const Part& part) const override {
    if (!rolls(state, part)) return Script::surplus(state, part);
    return {old_, spared_count(state, old_) - state.old_wanted};
  }

  void add_event_moves(const State& state, std::vector<Move>& moves) const override {
    if (part_.set().update.paused || is_deleting(state)) return;
    const int least_available = part_.wanted() - limits_.unavailable;
    const int fewest = std::max(0, least_available - part_.next.count(state, &Slot::running));
    for (int size = std::min(state.old_wanted - 1, least_available); size >= fewest; --size)
      moves.push_back({Verb::shrink, static_cast<std::uint32_t>(size)});
  }

  const Part& part_;
  SlotRange old_;
  bool recreates_;
  RollingLimits limits_;
};

}  // namespace

RollingLimits deployment_limits(const UpdateStrategy& update, int replicas) {
  if (update.type == UpdateStrategy::Type::recreate) return {0, replicas};
  RollingLimits limits{update.max_surge.rounded_up(replicas), update.max_unavailable.rounded_down(replicas)};
  if (limits.surge == 0 && limits.unavailable == 0) limits.unavailable = 1;
  return {std::min(limits.surge, replicas), std::min(limits.unavailable, replicas)};
}

std::unique_ptr<Script> make_deployment_rollout(const Cast& cast, const Homes& homes) {
  return std::make_unique<DeploymentRollout>(cast, homes);
}

}  // namespace kubestow::simulate
