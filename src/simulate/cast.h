#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "simulate/situation.h"
#include "simulate/state.h"

namespace kubestow::simulate {

struct SlotRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;  // one past

  class Iterator {
   public:
    explicit Iterator(std::uint32_t slot) : slot_(slot) {}
    std::uint32_t operator*() const { return slot_; }
    void operator++() { ++slot_; }
    bool operator==(const Iterator&) const = default;

   private:
    std::uint32_t slot_;
  };
  [[nodiscard]] Iterator begin() const { return Iterator(first); }
  [[nodiscard]] Iterator end() const { return Iterator(last); }
  [[nodiscard]] int size() const { return static_cast<int>(last - first); }

  template <typename Predicate>
  [[nodiscard]] int count(const State& state, Predicate predicate) const {
    return static_cast<int>(std::count_if(state.slots.begin() + first, state.slots.begin() + last,
                                          [&](const Slot& slot) { return std::invoke(predicate, slot); }));
  }
};

// Slots whose pods nothing tells apart.
struct Role {
  std::size_t part = 0;
  Age age = Age::existing;
  SlotRange slots;
  int generation = 0;               // of its ReplicaSet; the oldest is 0
  std::vector<std::size_t> claims;  // the floating ones, as indexes of State::homes
};

// An ordinal of a StatefulSet or a node of a DaemonSet, with the pods that fill it in turn.
struct Seat {
  SlotRange slots;
  std::optional<std::uint32_t> refill;  // the slot that the controller fills before any rollout
  std::optional<std::uint32_t> next;

  [[nodiscard]] SlotRange old() const { return {slots.first, next.value_or(slots.last)}; }
};

// One player's slots. It has either seats or the two ranges.
struct Part {
  Player player;
  SlotRange slots;
  bool keeps_surplus = false;
  std::vector<Seat> seats;
  SlotRange refills;
  SlotRange next;

  [[nodiscard]] const PodSet& set() const { return player.team->set; }
  [[nodiscard]] bool seated() const { return player.team->is_stateful() || player.team->is_daemon(); }
  [[nodiscard]] int wanted() const { return seated() ? static_cast<int>(seats.size()) : player.wanted; }
};

// A slot for every pod that can exist in a situation. The slots of a role, a seat and a part are
// contiguous, and a part's new revision comes last.
class Cast {
 public:
  Cast(const World& its_world, Situation its_situation);

  [[nodiscard]] const Role& role(std::uint32_t slot) const { return roles[role_of[slot]]; }
  [[nodiscard]] const Part& part(std::uint32_t slot) const { return parts[role(slot).part]; }
  [[nodiscard]] bool may_grow() const { return situation.autoscale && !world.catalog().offers.empty(); }
  // Null if the team does not play.
  [[nodiscard]] const Part* part_of(const Team& team) const;
  [[nodiscard]] std::size_t zone_of(NodeId node, const State& state) const;
  // The roles of the part whose pods may come before the scheduler.
  [[nodiscard]] std::vector<std::size_t> waiting_roles(const Part& part) const;
  // Whether it is one that the event takes away.
  [[nodiscard]] bool is_hit(NodeId node, const State& state) const;

  const World& world;
  Situation situation;
  std::vector<Part> parts;  // one for each player
  std::vector<Role> roles;
  std::vector<PodPtr> pods;  // by slot
  std::vector<std::uint32_t> role_of;
  State opening;

 private:
  void add_replicas(Part& part);
  void add_ordinals(Part& part);
  void add_daemons(Part& part);
  void add_seat(Part& part, const std::vector<PodPtr>& existing, const PodPtr& refill, const PodPtr& next);
  SlotRange add_role(Age age, const std::vector<PodPtr>& members, int generation = 0);
  [[nodiscard]] Age refill_age() const { return situation.rolls(parts.size()) ? Age::former : Age::current; }

  absl::flat_hash_map<std::size_t, std::size_t> part_by_team_;
};

}  // namespace kubestow::simulate
