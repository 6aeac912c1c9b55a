#include "simulate/script.h"

#include "simulate/deletion_order.h"

namespace kubestow::simulate {

std::unique_ptr<Script> make_script(const Cast& cast, const Homes& homes) {
  const Situation& situation = cast.situation;
  if (situation.drains()) return make_drain(cast, homes);
  if (situation.event == Event::outage) return make_outage(cast, homes);
  if (situation.event == Event::nothing) return std::make_unique<Script>(cast, homes);
  const Team& team = *situation.players.front().team;
  if (team.is_daemon()) return make_daemon_rollout(cast, homes);
  return team.is_stateful() ? make_stateful_rollout(cast, homes) : make_deployment_rollout(cast, homes);
}

State Script::opening() const {
  State state = cast_.opening;
  for (const Part& part : cast_.parts) create_pods(state, part);
  return state;
}

bool Script::goes_on(const State& state) const {
  return state.act == 0 && cast_.situation.event != Event::nothing;
}

std::vector<std::uint32_t> Script::absent_slots(const State& state, SlotRange range, int most) {
  std::vector<std::uint32_t> slots;
  for (const std::uint32_t slot : range) {
    if (std::ssize(slots) >= most) break;
    if (!state.slots[slot].present()) slots.push_back(slot);
  }
  return slots;
}

std::vector<std::uint32_t> Script::seat_vacancies(const State& state, const Part& part,
                                                  std::size_t first_next) {
  const bool ordered = part.player.team->is_stateful() && part.set().ordered;
  std::vector<std::uint32_t> slots;
  for (std::size_t index = 0; index < part.seats.size(); ++index) {
    const Seat& seat = part.seats[index];
    const std::optional<std::uint32_t> filler = index >= first_next ? seat.next : seat.refill;
    if (filler && seat.slots.count(state, &Slot::present) == 0) slots.push_back(*filler);
    if (ordered && seat.slots.count(state, [](const Slot& slot) { return slot.phase == Phase::ready; }) == 0)
      break;
  }
  return slots;
}

std::vector<std::uint32_t> Script::vacancies(const State& state, const Part& part) const {
  if (part.seated()) return seat_vacancies(state, part, part.seats.size());
  return absent_slots(state, part.refills, part.wanted() - part.slots.count(state, &Slot::active));
}

Script::Surplus Script::surplus(const State& state, const Part& part) const {
  if (state.act > 0 || part.keeps_surplus || part.seated()) return {};
  return {part.slots, spared_count(state, part.slots) - part.wanted()};
}

void Script::create_pods(State& state, const Part& part) const {
  if (quotas_.limits(static_cast<std::size_t>(&part - cast_.parts.data()))) return;
  for (const std::uint32_t slot : vacancies(state, part)) state.slots[slot] = {Phase::pending};
}

std::string Script::creation_refusal(const State& state, const Part& part) const {
  const std::vector<std::uint32_t> slots = vacancies(state, part);
  return slots.empty() ? "" : quotas_.refusal(state, slots.front());
}

std::vector<Move> Script::moves(const State& state) const {
  std::vector<Move> moves;
  // A ReplicaSet picks all that it will delete in one go, so nothing comes between its picks.
  for (const Part& part : cast_.parts) {
    if (const Surplus extra = surplus(state, part); extra.count > 0) {
      for (const std::uint32_t slot : first_to_delete(cast_, state, extra.among))
        moves.push_back({Verb::doom, slot});
      return moves;
    }
  }
  for (std::uint32_t index = 0; index < state.slots.size(); ++index) {
    const Slot& slot = state.slots[index];
    if (slot.phase == Phase::pending) moves.push_back({Verb::bind, index});
    if (slot.phase == Phase::starting) moves.push_back({Verb::start, index});
    if (slot.phase == Phase::terminating) moves.push_back({Verb::vanish, index});
    if (slot.mark == Mark::doomed) moves.push_back({Verb::stop, index});
  }
  for (std::size_t part = 0; part < cast_.parts.size(); ++part) {
    if (!quotas_.limits(part)) continue;
    const std::vector<std::uint32_t> slots = vacancies(state, cast_.parts[part]);
    if (!slots.empty() && quota_admits(state, slots.front())) moves.push_back({Verb::create, slots.front()});
  }
  if (state.act > 0) add_event_moves(state, moves);
  return moves;
}

void Script::place(State& state, const Move& move) const {
  state.slots[move.slot].phase = phase_when_bound(state, move);
  state.slots[move.slot].node = move.node;
  for (const std::size_t claim : cast_.role(move.slot).claims) {
    if (state.homes[claim] == kNowhere) state.homes[claim] = homes_.home_for(claim, move.node);
  }
}

void Script::stop(State& state, std::uint32_t slot) const {
  Slot& stopped = state.slots[slot];
  const NodeId node = stopped.node;
  const bool unreachable =
      (index_of(node) < cast_.world.node_count() && cast_.world.node(node).is_unreachable()) ||
      (cast_.situation.event == Event::outage && state.act > 0 && cast_.is_hit(node, state));
  stopped = {unreachable ? Phase::lost : Phase::terminating, Mark::none, node};
  if (!unreachable && (node == kNowhere || skips_termination_)) stopped = {};
}

bool Script::change(State& state, const Move& move) const {
  Slot& slot = state.slots[move.slot];
  switch (move.verb) {
    case Verb::create:
      if (!quota_admits(state, move.slot)) return false;
      slot = {Phase::pending};
      return true;
    case Verb::preempt:
      for (const std::uint32_t victim : move.victims) state.slots[victim] = {};
      for (const std::uint32_t victim : move.victims) create_pods(state, cast_.part(victim));
      [[fallthrough]];
    case Verb::bind:
      place(state, move);
      return true;
    case Verb::start:
      slot.phase = Phase::ready;
      return true;
    case Verb::doom:
      if (surplus(state, cast_.part(move.slot)).count <= 0) return false;
      slot = slot.bound() ? Slot{slot.phase, Mark::doomed, slot.node} : Slot{};
      return true;
    case Verb::evict:
      if (!eviction_refusal(state, move.slot).empty()) return false;
      [[fallthrough]];
    case Verb::stop:
      stop(state, move.slot);
      return true;
    default:
      slot = {};
      return true;
  }
}

bool Script::apply(State& state, const Move& move) const {
  if (move.verb == Verb::grow) {
    state.added.insert(state.added.end(), move.offers.begin(), move.offers.end());
  } else if (move.verb == Verb::shrink) {
    state.old_wanted = static_cast<int>(move.slot);
    create_pods(state, cast_.parts.front());
  } else if (move.verb == Verb::advance) {
    ++state.act;
    begin_act(state);
    if (cast_.situation.event == Event::rollout) create_pods(state, cast_.parts.front());
  } else if (change(state, move)) {
    create_pods(state, cast_.part(move.slot));
  } else {
    return false;
  }
  return true;
}

}  // namespace kubestow::simulate
