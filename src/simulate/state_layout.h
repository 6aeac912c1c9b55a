#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "simulate/scenario.h"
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
struct SlotClass {
  std::size_t participant = 0;
  Revision revision = Revision::existing;
  SlotRange slots;
  int generation = 0;               // of its ReplicaSet; the oldest is 0
  std::vector<std::size_t> claims;  // the floating ones, as indexes of State::homes
};

// An ordinal of a StatefulSet or a node of a DaemonSet, with the pods that fill it in turn.
struct PodIdentity {
  SlotRange slots;
  std::optional<std::uint32_t> replacement;  // the slot that the controller fills before any rollout
  std::optional<std::uint32_t> next;

  [[nodiscard]] SlotRange old() const { return {slots.first, next.value_or(slots.last)}; }
};

// One player's slots. It has either seats or the two ranges.
struct Participant {
  ParticipantSpec spec;
  SlotRange slots;
  bool keeps_surplus = false;
  std::vector<PodIdentity> identities;
  SlotRange replacements;
  SlotRange next;

  [[nodiscard]] const PodSet& set() const { return spec.group->set; }
  [[nodiscard]] bool has_identities() const { return spec.group->is_stateful() || spec.group->is_daemon(); }
  [[nodiscard]] int wanted() const {
    return has_identities() ? static_cast<int>(identities.size()) : spec.wanted;
  }
};

// A slot for every pod that can exist in a situation. The slots of a role, a seat and a part are
// contiguous, and a part's new revision comes last.
class StateLayout {
 public:
  StateLayout(const Baseline& its_baseline, Scenario its_scenario);

  [[nodiscard]] const SlotClass& slot_class(std::uint32_t slot) const {
    return slot_classes[class_of_slot[slot]];
  }
  [[nodiscard]] const Participant& participant(std::uint32_t slot) const {
    return participants[slot_class(slot).participant];
  }
  [[nodiscard]] bool may_grow() const { return scenario.autoscale && !baseline.catalog().offerings.empty(); }
  // Null if the team does not play.
  [[nodiscard]] const Participant* participant_of(const ReplicaGroup& group) const;
  [[nodiscard]] std::size_t zone_of(NodeId node, const State& state) const;
  // The roles of the part whose pods may come before the scheduler.
  [[nodiscard]] std::vector<std::size_t> waiting_slot_classes(const Participant& participant) const;
  // Whether it is one that the event takes away.
  [[nodiscard]] bool is_hit(NodeId node, const State& state) const;

  const Baseline& baseline;
  Scenario scenario;
  std::vector<Participant> participants;  // one for each player
  std::vector<SlotClass> slot_classes;
  std::vector<PodPtr> pods;  // by slot
  std::vector<std::uint32_t> class_of_slot;
  State initial_state;

 private:
  void add_replicas(Participant& participant);
  void add_ordinals(Participant& participant);
  void add_daemons(Participant& participant);
  void add_identity(Participant& participant, const std::vector<PodPtr>& existing, const PodPtr& replacement,
                    const PodPtr& next);
  SlotRange add_slot_class(Revision revision, const std::vector<PodPtr>& members, int generation = 0);
  [[nodiscard]] Revision replacement_revision() const {
    return scenario.rolls(participants.size()) ? Revision::former : Revision::current;
  }

  absl::flat_hash_map<std::size_t, std::size_t> participant_by_replica_group_;
};

}  // namespace kubestow::simulate
