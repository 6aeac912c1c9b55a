#include "simulate/transitions.h"

#include <absl/algorithm/container.h>

#include <span>

#include "simulate/deletion_order.h"

namespace kubestow::simulate {

std::unique_ptr<Transitions> make_transitions(const StateLayout& layout,
                                              const VolumeTopology& volume_topology) {
  const Scenario& scenario = layout.scenario;
  if (scenario.procedure) return make_upgrade(layout, volume_topology);
  if (scenario.drains()) return make_drain(layout, volume_topology);
  if (scenario.disruption == Disruption::outage) return make_outage(layout, volume_topology);
  if (scenario.disruption == Disruption::none) return std::make_unique<Transitions>(layout, volume_topology);
  const ReplicaGroup& group = *scenario.participants.front().group;
  if (group.is_daemon()) return make_daemon_rollout(layout, volume_topology);
  return group.is_stateful() ? make_stateful_rollout(layout, volume_topology)
                             : make_deployment_rollout(layout, volume_topology);
}

State Transitions::initial_state() const {
  State state = layout_.initial_state;
  for (const Participant& participant : layout_.participants) create_pods(state, participant);
  return state;
}

bool Transitions::has_next_epoch(const State& state) const {
  return state.epoch == 0 && layout_.scenario.disruption != Disruption::none;
}

std::vector<std::uint32_t> Transitions::absent_slots(const State& state, SlotRange range, int most) {
  std::vector<std::uint32_t> slots;
  for (const std::uint32_t slot : range) {
    if (std::ssize(slots) >= most) break;
    if (!state.slots[slot].present()) slots.push_back(slot);
  }
  return slots;
}

std::vector<std::uint32_t> Transitions::identity_vacancies(const State& state, const Participant& participant,
                                                           std::size_t first_updated) {
  const bool ordered = participant.spec.group->is_stateful() && participant.set().ordered;
  std::vector<std::uint32_t> slots;
  for (std::size_t index = 0; index < participant.identities.size(); ++index) {
    const PodIdentity& identity = participant.identities[index];
    const std::optional<std::uint32_t> wanted_slot =
        index >= first_updated ? identity.next : identity.replacement;
    if (wanted_slot && identity.slots.count(state, &Slot::present) == 0) slots.push_back(*wanted_slot);
    if (ordered &&
        identity.slots.count(state, [](const Slot& slot) { return slot.phase == Phase::ready; }) == 0)
      break;
  }
  return slots;
}

std::vector<std::uint32_t> Transitions::vacancies(const State& state, const Participant& participant) const {
  if (participant.has_identities())
    return identity_vacancies(state, participant, participant.identities.size());
  if (participant.replica_sets.empty())
    return absent_slots(state, participant.replacements,
                        participant.wanted() - participant.slots.count(state, &Slot::active));
  std::vector<std::uint32_t> slots;
  for (const auto& [replacements, wanted] : participant.replica_sets) {
    int missing = wanted;
    for (const std::uint32_t slot : participant.slots) {
      if (layout_.slot_class(slot).generation == layout_.slot_class(replacements.first).generation)
        missing -= state.slots[slot].active() ? 1 : 0;
    }
    absl::c_copy(absent_slots(state, replacements, missing), std::back_inserter(slots));
  }
  return slots;
}

Transitions::Surplus Transitions::surplus(const State& state, const Participant& participant) const {
  if (state.epoch > 0 || participant.never_scales_down || participant.has_identities()) return {};
  return {participant.slots, undeleted_count(state, participant.slots) - participant.wanted()};
}

// Creates at once all the pods that the controller wants, which saves states. A pending pod takes no room,
// and its bind may come at any later time, so this also covers a controller that is slow to create it. Where
// admission may refuse a pod, the order of creation does matter, so each pod is left to a `create` action.
void Transitions::create_pods(State& state, const Participant& participant) const {
  if (admission_.limits(static_cast<std::size_t>(&participant - layout_.participants.data()))) return;
  for (const std::uint32_t slot : vacancies(state, participant)) state.slots[slot] = {Phase::pending};
}

PodBlockerPtr Transitions::creation_blocker(const State& state, const Participant& participant) const {
  const std::vector<std::uint32_t> slots = vacancies(state, participant);
  return slots.empty() ? nullptr : admission_.blocker(state, slots.front());
}

std::vector<Action> Transitions::actions(const State& state) const {
  std::vector<Action> actions;
  // A ReplicaSet picks all the pods that it will delete in one go, so no other action comes between its
  // picks. Once the disruption has begun, only a workload that is rolled out can have a surplus.
  for (const Participant& participant : layout_.participants) {
    if (state.epoch > 0 && !rolls(state, participant)) break;
    if (const Surplus extra = surplus(state, participant); extra.count > 0) {
      for (const std::uint32_t slot : first_to_delete(layout_, state, extra.among))
        actions.push_back({ActionKind::mark_for_deletion, slot});
      return actions;
    }
  }
  constexpr std::size_t kUsualActions = 8;
  actions.reserve(kUsualActions);
  const std::span slots = state.slots;
  for (std::uint32_t index = 0; index < slots.size(); ++index) {
    const Slot& slot = slots[index];
    if (slot.is_at_rest()) continue;
    if (slot.phase == Phase::pending) actions.push_back({ActionKind::bind, index});
    if (slot.phase == Phase::starting
            ? can_start(state, index)
            : slot.phase == Phase::without_address && !address_limits_.leave_none(state, index, slot.node))
      actions.push_back({ActionKind::start, index});
    if (slot.phase == Phase::terminating) actions.push_back({ActionKind::finish_termination, index});
    if (slot.mark == Mark::to_delete) actions.push_back({ActionKind::stop, index});
  }
  for (std::size_t participant = 0; participant < layout_.participants.size(); ++participant) {
    if (!admission_.limits(participant)) continue;
    const std::vector<std::uint32_t> vacant = vacancies(state, layout_.participants[participant]);
    if (!vacant.empty() && is_admitted(state, vacant.front()))
      actions.push_back({ActionKind::create, vacant.front()});
  }
  if (state.epoch > 0) add_disruption_actions(state, actions);
  return actions;
}

// Binds the pod, and fixes the place of each volume that it is the first to use.
void Transitions::place(State& state, const Action& action) const {
  const Phase phase = phase_when_bound(state, action);
  state.slots[action.slot].phase =
      phase != Phase::unready && address_limits_.leave_none(state, action.slot, action.node)
          ? Phase::without_address
          : phase;
  state.slots[action.slot].node = action.node;
  for (const std::size_t claim : layout_.slot_class(action.slot).claims) {
    if (state.volume_nodes[claim] == kNoNode)
      state.volume_nodes[claim] = volume_topology_.volume_node_for(claim, action.node);
  }
}

// Deletes the pod. On an unreachable node it stays Terminating for ever.
void Transitions::stop(State& state, std::uint32_t slot) const {
  Slot& stopped = state.slots[slot];
  const NodeId node = stopped.node;
  const bool unreachable =
      (index_of(node) < layout_.baseline.node_count() && layout_.baseline.node(node).is_unreachable()) ||
      (layout_.scenario.disruption == Disruption::outage && state.epoch > 0 &&
       layout_.is_disrupted(node, state));
  stopped = {unreachable ? Phase::lost : Phase::terminating, Mark::none, node};
  if (!unreachable && (node == kNoNode || skips_termination_)) stopped = {};
}

// Applies an action that concerns one slot. Returns false as apply() does.
bool Transitions::change(State& state, const Action& action) const {
  Slot& slot = state.slots[action.slot];
  switch (action.kind) {
    case ActionKind::create:
      if (!is_admitted(state, action.slot)) return false;
      slot = {Phase::pending};
      return true;
    case ActionKind::preempt:
      for (const std::uint32_t victim : action.victims) state.slots[victim] = {};
      for (const std::uint32_t victim : action.victims) {
        note_loss(state, layout_.slot_class(victim).participant);
        create_pods(state, layout_.participant(victim));
      }
      [[fallthrough]];
    case ActionKind::bind:
      place(state, action);
      return true;
    case ActionKind::start:
      if (slot.phase == Phase::without_address && address_limits_.leave_none(state, action.slot, slot.node))
        return false;
      slot.phase = slot.phase == Phase::starting
                       ? Phase::ready
                       : phase_when_bound(state, {ActionKind::bind, action.slot, slot.node});
      return true;
    case ActionKind::mark_for_deletion:
      if (surplus(state, layout_.participant(action.slot)).count <= 0) return false;
      slot = slot.bound() ? Slot{slot.phase, Mark::to_delete, slot.node} : Slot{};
      return true;
    case ActionKind::evict:
      if (!eviction_blocker(state, action.slot).empty()) return false;
      [[fallthrough]];
    case ActionKind::stop:
      stop(state, action.slot);
      note_loss(state, layout_.slot_class(action.slot).participant);
      return true;
    default:  // finish_termination
      slot = {};
      return true;
  }
}

bool Transitions::apply(State& state, const Action& action) const {
  if (action.kind == ActionKind::add_nodes) {
    state.added.insert(state.added.end(), action.offerings.begin(), action.offerings.end());
    if (layout_.scenario.procedure)
      state.node_phases.resize(state.node_phases.size() + action.offerings.size());
  } else if (action.kind >= ActionKind::launch_nodes) {
    take_provider_step(state, action);
  } else if (action.kind == ActionKind::scale_down_old) {
    state.old_wanted = static_cast<int>(action.slot);
    create_pods(state, layout_.participants.front());
  } else if (action.kind == ActionKind::next_epoch) {
    ++state.epoch;
    begin_epoch(state);
    if (layout_.scenario.disruption == Disruption::rollout) create_pods(state, layout_.participants.front());
  } else if (change(state, action)) {
    // Only a controller that waits for its pods to be ready has more to create once one is bound or starts.
    const Participant& participant = layout_.participant(action.slot);
    if (participant.has_identities() || (action.kind != ActionKind::bind && action.kind != ActionKind::start))
      create_pods(state, participant);
  } else {
    return false;
  }
  return true;
}

}  // namespace kubestow::simulate
