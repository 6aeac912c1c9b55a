#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "simulate/scenario.h"
#include "simulate/state.h"

namespace kubestow::simulate {

// A half-open range of indexes into State::slots. Iterating over it yields the indexes.
struct SlotRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;  // one past the last slot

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

  // Counts the slots of the range that satisfy the predicate, which may be a member function of Slot.
  template <typename Predicate>
  [[nodiscard]] int count(const State& state, Predicate predicate) const {
    return static_cast<int>(std::count_if(state.slots.begin() + first, state.slots.begin() + last,
                                          [&](const Slot& slot) { return std::invoke(predicate, slot); }));
  }
};

// Slots of one participant whose pods are interchangeable: neither the scheduler nor a controller can tell
// them apart. One pod can stand for the whole class, and a search merges states that differ only by a
// permutation within it.
struct SlotClass {
  std::size_t participant = 0;  // an index into StateLayout::participants
  Revision revision = Revision::existing;
  SlotRange slots;
  int generation = 0;  // the rank of its ReplicaSet by age; the oldest is 0
  // The pods' claims that VolumeTopology tracks, as indexes into State::volume_nodes.
  std::vector<std::size_t> claims;
};

// An ordinal of a StatefulSet or a node of a DaemonSet, with the slots of the pods that hold it in turn: the
// pods in the input, then `replacement`, then `next`. Each of these slots is a class of its own.
struct PodIdentity {
  SlotRange slots;
  // The slot for the pod that the controller creates outside a rollout; empty if it creates none.
  std::optional<std::uint32_t> replacement;
  // The slot for the pod of the new revision; empty unless the workload is rolled out.
  std::optional<std::uint32_t> next;

  // All slots but `next`.
  [[nodiscard]] SlotRange old() const { return {slots.first, next.value_or(slots.last)}; }
};

// The slots of one simulated replica group. A StatefulSet or a DaemonSet uses `identities`, with one for each
// ordinal or node. Any other group has the slots of its existing pods, then `replacements`, then `next`.
struct Participant {
  ParticipantSpec spec;
  SlotRange slots;
  // True unless the controller scales down before the disruption. See ParticipantSpec::has_surplus().
  bool never_scales_down = false;
  std::vector<PodIdentity> identities;
  SlotRange replacements;  // for pods that are created outside a rollout
  SlotRange next;          // for pods of the new revision; empty unless the workload is rolled out
  // In an unfinished rollout, each ReplicaSet's part of `replacements` and its size. Otherwise empty.
  std::vector<std::pair<SlotRange, int>> replica_sets;

  [[nodiscard]] const PodSet& set() const { return spec.group->set; }
  [[nodiscard]] bool has_identities() const { return spec.group->is_stateful() || spec.group->is_daemon(); }
  [[nodiscard]] int wanted() const {
    return has_identities() ? static_cast<int>(identities.size()) : spec.wanted;
  }
};

// Lays out the state vector of a scenario, with a slot for every pod that can exist in it. The slots of each
// participant, of each identity and of each slot class are contiguous. A participant's last slot is of the
// new revision if the participant is rolled out. The baseline must outlive the layout.
class StateLayout {
 public:
  StateLayout(const Baseline& its_baseline, Scenario its_scenario);

  [[nodiscard]] const SlotClass& slot_class(std::uint32_t slot) const {
    return slot_classes[class_of_slot[slot]];
  }
  [[nodiscard]] const Participant& participant(std::uint32_t slot) const {
    return participants[slot_class(slot).participant];
  }
  // Whether the autoscaler can add nodes in this scenario.
  [[nodiscard]] bool may_add_nodes() const { return may_add_nodes_; }
  // Whether a run can have nodes that the baseline lacks.
  [[nodiscard]] bool may_gain_nodes() const {
    return may_add_nodes() || scenario.disruption == Disruption::upgrade;
  }
  // The nodes that are cordoned or lost in the state, including those that have since been deleted.
  [[nodiscard]] schedule::NodeSet closed_nodes(const State& state) const;
  // Whether the participant's unfinished rollout is taken to stand still, so that each revision replaces its
  // own pods.
  [[nodiscard]] bool follows_revisions(const ParticipantSpec& spec) const;
  // Returns null if the group is not simulated.
  [[nodiscard]] const Participant* participant_of(const ReplicaGroup& group) const;
  // The group must be simulated.
  [[nodiscard]] std::size_t index_of_participant(const ReplicaGroup& group) const {
    return participant_by_replica_group_.at(group.index);
  }
  // The node's zone, as an index into Baseline::zones(). The node may be one that was added in `state`. For
  // kNoNode, the result is one past the last zone.
  [[nodiscard]] std::size_t zone_of(NodeId node, const State& state) const;
  // The node must be in a group of the catalog, or have been added in `state`.
  [[nodiscard]] capacity::GroupId group_of(NodeId node, const State& state) const;
  // The indexes of the participant's slot classes whose pods may have to be scheduled: those that are yet to
  // be created, and those with a pod that is pending in the input.
  [[nodiscard]] std::vector<std::size_t> waiting_slot_classes(const Participant& participant) const;
  // Whether the node is among those that the scenario loses or drains, whatever the epoch of `state`.
  [[nodiscard]] bool is_disrupted(NodeId node, const State& state) const;

  const Baseline& baseline;
  Scenario scenario;
  std::vector<Participant> participants;  // in the order of Scenario::participants
  std::vector<SlotClass> slot_classes;
  std::vector<PodPtr> pods;                  // the pod that each slot stands for
  std::vector<std::uint32_t> class_of_slot;  // for each slot, an index into slot_classes
  // The pods as the input has them. Runs start from Transitions::initial_state(), which adds the missing
  // ones.
  State initial_state;

 private:
  // These functions append slots for the participant that is being built, whose index is participants.size().
  void add_replicas(Participant& participant);
  void add_replica_sets(Participant& participant, const std::vector<std::string>& revisions,
                        int slots_per_pod);
  void add_ordinals(Participant& participant);
  void add_daemons(Participant& participant);
  void add_identity(Participant& participant, const std::vector<PodPtr>& existing, const PodPtr& replacement,
                    const PodPtr& next);
  SlotRange add_slot_class(Revision revision, const std::vector<PodPtr>& members, int generation = 0);
  [[nodiscard]] Revision replacement_revision() const {
    return scenario.rolls(participants.size()) ? Revision::former : Revision::current;
  }

  bool may_add_nodes_;
  bool has_unsteady_participant_;  // whether any pod moves before the disruption
  absl::flat_hash_map<std::size_t, std::size_t> participant_by_replica_group_;
};

}  // namespace kubestow::simulate
