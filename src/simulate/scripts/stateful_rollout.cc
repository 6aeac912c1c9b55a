#include "simulate/script.h"

namespace kubestow::simulate {
namespace {

class StatefulRollout final : public Script {
 public:
  StatefulRollout(const Cast& cast, const Homes& homes)
      : Script(cast, homes),
        part_(cast.parts.front()),
        partition_(static_cast<std::size_t>(part_.set().update.partition)) {}

 private:
  [[nodiscard]] std::vector<std::uint32_t> vacancies(const State& state, const Part& part) const override {
    return rolls(state, part) ? seat_vacancies(state, part, partition_) : Script::vacancies(state, part);
  }

  // From the highest ordinal down, the first pod that is old goes, and the first that is not ready stops
  // the search. Under OrderedReady, any pod that is not ready does.
  void add_event_moves(const State& state, std::vector<Move>& moves) const override {
    const auto is_ready = [](const Slot& slot) { return slot.phase == Phase::ready; };
    if (part_.set().update.type == UpdateStrategy::Type::on_delete) return;
    if (part_.set().ordered && part_.slots.count(state, is_ready) < part_.wanted()) return;
    for (std::size_t index = part_.seats.size(); index-- > partition_;) {
      const Seat& seat = part_.seats[index];
      for (const std::uint32_t slot : seat.old()) {
        if (state.slots[slot].active()) return moves.push_back({Verb::stop, slot});
      }
      if (seat.slots.count(state, is_ready) == 0) return;
    }
  }

  const Part& part_;
  std::size_t partition_;
};

}  // namespace

std::unique_ptr<Script> make_stateful_rollout(const Cast& cast, const Homes& homes) {
  return std::make_unique<StatefulRollout>(cast, homes);
}

}  // namespace kubestow::simulate
