#include <absl/algorithm/container.h>

#include "simulate/script.h"

namespace kubestow::simulate {
namespace {

// The controller takes the nodes in no particular order.
class DaemonRollout final : public Script {
 public:
  DaemonRollout(const Cast& cast, const Homes& homes)
      : Script(cast, homes),
        part_(cast.parts.front()),
        surge_(part_.set().update.max_surge.rounded_up(part_.wanted())),
        unavailable_(std::max(1, part_.set().update.max_unavailable.rounded_up(part_.wanted()))) {
    // A lost node that is closed to new pods has no seat. Its old pod is deleted, never goes, and uses up the
    // limit.
    for (const PodPtr& pod : part_.player.team->pods) {
      const std::optional<NodeId> node = cast.world.find_node(pod->node_name);
      if (node && cast.world.node(*node).is_unreachable() && !absl::c_linear_search(cast.pods, pod))
        --unavailable_;
    }
  }

 private:
  static bool is_ready(const Slot& slot) { return slot.phase == Phase::ready; }
  [[nodiscard]] bool replaces() const { return part_.set().update.type == UpdateStrategy::Type::rolling; }

  // A pod on a node that does not answer is bound, and never starts.
  [[nodiscard]] Phase phase_when_bound(const State& /*state*/, const Move& bind) const override {
    const World& world = cast().world;
    return index_of(bind.node) < world.node_count() && world.node(bind.node).is_unreachable() ? Phase::unready
                                                                                              : Phase::ready;
  }

  [[nodiscard]] std::vector<std::uint32_t> vacancies(const State& state, const Part& part) const override {
    if (!rolls(state, part)) return Script::vacancies(state, part);
    std::vector<std::uint32_t> slots;
    for (const Seat& seat : part.seats) {
      // When it surges, an old pod that is not ready gets a successor outside the limit.
      const bool open = surge_ > 0 && replaces() ? seat.old().count(state, is_ready) == 0
                                                 : seat.old().count(state, &Slot::present) == 0;
      if (open && !state.slots[seat.next.value()].present()) slots.push_back(seat.next.value());
    }
    return slots;
  }

  void add_event_moves(const State& state, std::vector<Move>& moves) const override {
    if (!replaces()) return;
    const auto busy = absl::c_count_if(part_.seats, [&](const Seat& seat) {
      const Slot& next = state.slots[seat.next.value()];
      if (surge_ == 0) return seat.slots.count(state, is_ready) == 0;
      return next.present() && !is_ready(next) && seat.old().count(state, &Slot::active) > 0;
    });
    for (const Seat& seat : part_.seats) {
      const Slot& next = state.slots[seat.next.value()];
      for (const std::uint32_t slot : seat.old()) {
        const Slot& old = state.slots[slot];
        if (!old.active()) continue;
        if (surge_ == 0 ? !is_ready(old) || busy < unavailable_ : is_ready(next))
          moves.push_back({Verb::stop, slot});
        if (is_ready(old) && !next.present() && busy < surge_ && quota_admits(state, seat.next.value()))
          moves.push_back({Verb::create, seat.next.value()});
      }
    }
  }

  const Part& part_;
  int surge_;
  int unavailable_;
};

}  // namespace

std::unique_ptr<Script> make_daemon_rollout(const Cast& cast, const Homes& homes) {
  return std::make_unique<DaemonRollout>(cast, homes);
}

}  // namespace kubestow::simulate
