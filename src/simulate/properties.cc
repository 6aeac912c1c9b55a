#include "simulate/properties.h"

#include <absl/algorithm/container.h>

#include "schedule/spread_rules.h"

namespace kubestow::simulate {
namespace {

int updated_and_ready(const StateLayout& layout, const State& state, const Participant& participant) {
  int count = 0;
  for (const std::uint32_t slot : participant.slots)
    count +=
        layout.slot_class(slot).revision == Revision::next && state.slots[slot].phase == Phase::ready ? 1 : 0;
  return count;
}

int count_serving(const StateLayout& layout, const State& state, const Participant& participant) {
  return participant.slots.count(state, [&](const Slot& slot) { return is_serving(layout, state, slot); });
}

bool declares_spread(const StateLayout& layout, const Participant& participant) {
  return !layout.pods[layout.slot_classes[next_slot_class(layout, participant)].slots.first]
              ->spec->spread.empty();
}

Outcome good_if(bool holds) { return holds ? Outcome::good : Outcome::bad; }

// Without a declared constraint, the spread is kept unless two or more replicas all share one zone.
Outcome evaluate_spread(StateLoader& loader, const State& state, const Participant& participant) {
  const StateLayout& layout = loader.layout();
  const int complete = layout.scenario.procedure ? count_serving(layout, state, participant)
                                                 : updated_and_ready(layout, state, participant);
  if (complete < participant.wanted()) return Outcome::not_applicable;
  if (participant.wanted() == 0) return Outcome::good;
  if (declares_spread(layout, participant)) return good_if(!find_skew_violation(loader, state, participant));
  return good_if(participant.wanted() == 1 || count_pods(layout, state, participant).zones.size() > 1);
}

// Whether the pod counts as running in PodCounts. Under Disruption::none the loss has not happened yet, so
// the pods on the scenario's nodes still count.
bool is_counted(const StateLayout& layout, const State& state, const Slot& slot) {
  return layout.scenario.disruption == Disruption::none ? slot.running() : is_serving(layout, state, slot);
}

std::string zone_name(const StateLayout& layout, const State& state, NodeId node) {
  const std::size_t zone = layout.zone_of(node, state);
  return zone < layout.baseline.zones().size() ? layout.baseline.zones()[zone] : "";
}

}  // namespace

bool is_serving(const StateLayout& layout, const State& state, const Slot& slot) {
  if (!slot.running() || slot.phase == Phase::without_address) return false;
  const Disruption disruption = layout.scenario.disruption;
  const bool struck = disruption == Disruption::none || (disruption == Disruption::outage && state.epoch > 0);
  return !struck || !layout.is_disrupted(slot.node, state);
}

int count_survivors(const StateLayout& layout, const State& state, const Participant& participant) {
  return participant.slots.count(
      state, [&](const Slot& slot) { return slot.phase == Phase::ready && is_serving(layout, state, slot); });
}

std::size_t next_slot_class(const StateLayout& layout, const Participant& participant) {
  return layout.class_of_slot[participant.slots.last - 1];
}

PodCounts count_pods(const StateLayout& layout, const State& state, const Participant& participant) {
  PodCounts counted;
  for (const std::uint32_t index : participant.slots) {
    const Slot& slot = state.slots[index];
    if (slot.phase == Phase::pending) ++counted.pending;
    if (!is_counted(layout, state, slot)) continue;
    const std::string name = zone_name(layout, state, slot.node);
    ++counted.zones[name];
    if (layout.slot_class(index).revision == Revision::next) ++counted.updated[name];
  }
  return counted;
}

std::map<NodeId, NodePodCounts> count_pods_by_node(const StateLayout& layout, const State& state,
                                                   const Participant& participant) {
  std::map<NodeId, NodePodCounts> nodes;
  for (const std::uint32_t index : participant.slots) {
    const Slot& slot = state.slots[index];
    if (slot.node == kNoNode || !is_counted(layout, state, slot)) continue;
    NodePodCounts& counted = nodes[slot.node];
    counted.zone = zone_name(layout, state, slot.node);
    ++counted.replicas;
    if (layout.slot_class(index).revision == Revision::next) ++counted.updated;
  }
  return nodes;
}

PodCounts count_pods(const StateLayout& layout, const State& state, const ReplicaGroup& group) {
  if (const Participant* participant = layout.participant_of(group))
    return count_pods(layout, state, *participant);
  PodCounts counted;
  for (const PodPtr& pod : group.pods) {
    const std::optional<NodeId> node = layout.baseline.find_node(pod->node_name);
    ++counted.zones[node ? layout.baseline.node(*node).zone() : ""];
  }
  return counted;
}

std::optional<SkewViolation> find_skew_violation(StateLoader& loader, const State& state,
                                                 const Participant& participant) {
  const PodId example = loader.examples()[next_slot_class(loader.layout(), participant)];
  if (!loader.scheduler().would_try(example)) return std::nullopt;
  const auto own_nodes = [&] {
    std::vector<NodeId> nodes;
    for (const std::uint32_t slot : participant.slots) {
      if (state.slots[slot].running() && state.slots[slot].node != kNoNode)
        nodes.push_back(state.slots[slot].node);
    }
    return nodes;
  };
  for (schedule::DeclaredSpread& spread :
       schedule::declared_spread(loader.scheduler().incoming(example), own_nodes)) {
    const SpreadConstraint& constraint = spread.rule.constraint;
    if (const int skew = spread.rule.skew(); skew > constraint.max_skew)
      return SkewViolation{constraint.topology_key, skew, constraint.max_skew, constraint.hard};
  }
  return std::nullopt;
}

Outcome evaluate(StateLoader& loader, const State& state, const Question& question) {
  const StateLayout& layout = loader.layout();
  const Participant* participant = layout.participant_of(*question.group);
  if (participant == nullptr) return Outcome::good;
  switch (question.property) {
    case Property::survives:
      return good_if(count_survivors(layout, state, *participant) > 0);
    case Property::recovers:
      return good_if(count_serving(layout, state, *participant) >= participant->wanted());
    case Property::stays_up:
      return good_if(!state.harms[layout.index_of_participant(*question.group)].went_down);
    case Property::keeps_spread:
      return evaluate_spread(loader, state, *participant);
    case Property::completes:
      break;
  }
  if (layout.scenario.procedure)
    return good_if(!state.harms[layout.index_of_participant(*question.group)].held_up);
  if (!layout.scenario.drains())
    return good_if(updated_and_ready(layout, state, *participant) >= participant->wanted());
  return good_if(participant->slots.count(
                     state, [](const Slot& slot) { return slot.mark >= Mark::eviction_requested; }) == 0);
}

bool cannot_fail_from(const StateLayout& layout, const State& state, const Question& question) {
  const Participant& participant = *layout.participant_of(*question.group);
  // Before the disruption, only a scale-down or preemption could remove a ready pod.
  if (question.property == Property::survives)
    return participant.never_scales_down && count_survivors(layout, state, participant) > 0;
  // A rollout never deletes a pod of the new revision, so once these run in two zones they stay in two.
  return question.property == Property::keeps_spread && state.epoch > 0 && participant.wanted() > 0 &&
         !declares_spread(layout, participant) && count_pods(layout, state, participant).updated.size() > 1;
}

}  // namespace kubestow::simulate
