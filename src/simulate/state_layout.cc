#include "simulate/state_layout.h"

#include <absl/algorithm/container.h>

#include <map>

#include "workload/daemons.h"

namespace kubestow::simulate {
namespace {

// The initial value of the slot of a pod that is in the input.
Slot slot_of(const Pod& pod, const Baseline& baseline) {
  if (pod.node_name.empty()) return {Phase::pending};
  // A pod whose node is not in the input counts as a replica, but no scheduling rule sees it.
  const NodeId node = baseline.find_node(pod.node_name).value_or(kNoNode);
  // The baseline keeps a terminating pod only if its node is unreachable.
  if (pod.terminating) return {Phase::lost, Mark::none, node};
  return {pod.status.ready ? Phase::ready : Phase::unready, Mark::none, node};
}

// Whether two existing pods can share a slot class. Equal specs and label sets are stored once, so their
// pointers are compared. Start times matter only to the choice of preemption victims.
bool alike(const Pod& a, const Pod& b, bool may_be_preempted) {
  const auto same_claim = [](const ClaimUse& x, const ClaimUse& y) { return x.name == y.name; };
  return a.labels == b.labels && a.spec == b.spec && a.controller_selector == b.controller_selector &&
         a.pinned_node == b.pinned_node && a.terminating == b.terminating &&
         a.deletion_cost == b.deletion_cost && absl::c_equal(a.claims, b.claims, same_claim) &&
         (!may_be_preempted || a.status.started == b.status.started);
}

// The revision hashes of the group's pods, ordered by the age of each revision's oldest pod, oldest first.
std::vector<std::string> revisions_of(const ReplicaGroup& group) {
  std::vector<const Pod*> oldest_first;
  oldest_first.reserve(group.pods.size());
  for (const PodPtr& pod : group.pods) oldest_first.push_back(pod.get());
  std::ranges::stable_sort(oldest_first, {}, &Pod::created);
  std::vector<std::string> revisions;
  const Labels* previous = nullptr;
  for (const Pod* pod : oldest_first) {
    if (std::exchange(previous, pod->labels.get()) == pod->labels.get()) continue;
    std::string revision_hash = pod->labels->value_or(group.set.revision_label);
    if (!absl::c_linear_search(revisions, revision_hash)) revisions.push_back(std::move(revision_hash));
  }
  return revisions;
}

}  // namespace

StateLayout::StateLayout(const Baseline& its_baseline, Scenario its_scenario)
    : baseline(its_baseline),
      scenario(std::move(its_scenario)),
      may_add_nodes_(scenario.autoscale && !baseline.catalog().offerings.empty()),
      has_unsteady_participant_(
          !absl::c_all_of(scenario.participants, std::mem_fn(&ParticipantSpec::is_steady))) {
  for (const ParticipantSpec& spec : scenario.participants) {
    Participant participant{spec, {static_cast<std::uint32_t>(pods.size())}, !spec.has_surplus()};
    if (spec.group->is_daemon()) {
      add_daemons(participant);
    } else if (spec.group->is_stateful()) {
      add_ordinals(participant);
    } else {
      add_replicas(participant);
    }
    participant.slots.last = static_cast<std::uint32_t>(pods.size());
    participant_by_replica_group_[spec.group->index] = participants.size();
    participants.push_back(std::move(participant));
  }
  if (!scenario.procedure) return;
  initial_state.harms.resize(participants.size());
  initial_state.node_phases.resize(baseline.node_count());
  scenario.nodes.for_each([&](NodeId node) { initial_state.node_phases[node] = NodePhase::old; });
}

SlotRange StateLayout::add_slot_class(Revision revision, const std::vector<PodPtr>& members, int generation) {
  const auto first = static_cast<std::uint32_t>(pods.size());
  const SlotRange range{first, first + static_cast<std::uint32_t>(members.size())};
  if (members.empty()) return range;
  for (const PodPtr& pod : members) {
    pods.push_back(pod);
    class_of_slot.push_back(static_cast<std::uint32_t>(slot_classes.size()));
    initial_state.slots.push_back(revision == Revision::existing ? slot_of(*pod, baseline) : Slot{});
  }
  slot_classes.push_back({participants.size(), revision, range, generation, {}});
  return range;
}

void StateLayout::add_replicas(Participant& participant) {
  const ReplicaGroup& group = *participant.spec.group;
  const int wanted = participant.spec.wanted;
  const std::vector<std::string> revisions = revisions_of(group);
  if (!participant.spec.without_old_pods) {
    std::vector<std::vector<PodPtr>> classes;
    for (const PodPtr& pod : group.pods) {
      const auto members = absl::c_find_if(classes, [&](const auto& each) {
        return alike(*each[0], *pod, participant.spec.may_be_preempted);
      });
      (members != classes.end() ? *members : classes.emplace_back()).push_back(pod);
    }
    for (const std::vector<PodPtr>& members : classes) {
      const auto revision_hash =
          absl::c_find(revisions, members[0]->labels->value_or(group.set.revision_label));
      add_slot_class(Revision::existing, members, static_cast<int>(revision_hash - revisions.begin()));
    }
    // A pod that the simulation creates may itself be displaced, and then holds its slot while it terminates
    // beside its own replacement. Where that can happen, each replica gets a second slot.
    const bool lingers = scenario.disruption == Disruption::outage || scenario.disruption == Disruption::drain
                             ? !participant.spec.is_steady() ||
                                   (participant.spec.may_be_preempted && has_unsteady_participant_)
                             : scenario.drains();
    const int slots_per_pod = lingers ? 2 : 1;
    if (follows_revisions(participant.spec)) {
      add_replica_sets(participant, revisions, slots_per_pod);
    } else {
      participant.replacements = add_slot_class(
          replacement_revision(), group.make_many(replacement_revision(), wanted * slots_per_pod),
          std::max(0, static_cast<int>(revisions.size()) - 1));
    }
  }
  participant.next = add_slot_class(
      Revision::next, group.make_many(Revision::next, scenario.rolls(participants.size()) ? wanted : 0));
}

// Each ReplicaSet keeps the size that it has. The newest one makes up for any replicas that are missing.
void StateLayout::add_replica_sets(Participant& participant, const std::vector<std::string>& revisions,
                                   int slots_per_pod) {
  const ReplicaGroup& group = *participant.spec.group;
  participant.replacements.first = static_cast<std::uint32_t>(pods.size());
  int missing = participant.spec.wanted;
  for (std::size_t generation = 0; generation < revisions.size(); ++generation) {
    std::vector<PodPtr> members = group.pods;
    std::erase_if(members, [&](const PodPtr& pod) {
      return pod->labels->value_or(group.set.revision_label) != revisions[generation];
    });
    int size = static_cast<int>(absl::c_count_if(members, [](const PodPtr& pod) { return pod->active(); }));
    missing -= size;
    if (generation + 1 == revisions.size()) size += std::max(missing, 0);
    if (size == 0) continue;
    const std::vector replacements(static_cast<std::size_t>(size) * static_cast<std::size_t>(slots_per_pod),
                                   group.replacement_in_revision(members.front()));
    participant.replica_sets.emplace_back(
        add_slot_class(Revision::current, replacements, static_cast<int>(generation)), size);
  }
  participant.replacements.last = static_cast<std::uint32_t>(pods.size());
}

bool StateLayout::follows_revisions(const ParticipantSpec& spec) const {
  const ReplicaGroup& group = *spec.group;
  const bool rolls =
      scenario.disruption == Disruption::rollout && scenario.participants.front().group == &group;
  const bool starts_another = group.set.outdated && !group.set.update.paused && !group.is_stateful();
  return !rolls && group.owner != nullptr && spec.wanted == group.set.wanted() && !starts_another &&
         group.keeps_an_old_revision();
}

void StateLayout::add_identity(Participant& participant, const std::vector<PodPtr>& existing,
                               const PodPtr& replacement, const PodPtr& next) {
  PodIdentity identity{{static_cast<std::uint32_t>(pods.size())}};
  for (const PodPtr& pod : existing) add_slot_class(Revision::existing, {pod});
  if (replacement) identity.replacement = add_slot_class(replacement_revision(), {replacement}).first;
  if (next) identity.next = add_slot_class(Revision::next, {next}).first;
  identity.slots.last = static_cast<std::uint32_t>(pods.size());
  participant.identities.push_back(identity);
}

// Adds an identity for each ordinal that the StatefulSet wants. Any other pod gets no slot, and so is gone
// from the start, since the controller deletes it before anything else.
void StateLayout::add_ordinals(Participant& participant) {
  const ReplicaGroup& group = *participant.spec.group;
  if (group.owner == nullptr) {
    for (std::size_t index = 0; index < group.pods.size(); ++index)
      add_identity(participant, {group.pods[index]}, group.make(Revision::current, static_cast<int>(index)),
                   nullptr);
    return;
  }
  const bool keeps_revisions = follows_revisions(participant.spec);
  std::map<int, std::vector<PodPtr>> by_ordinal;
  std::vector<PodPtr> unnumbered;  // pods that were written by hand, and that the selector matches
  for (const PodPtr& pod : group.pods) {
    const std::optional<int> ordinal = workload::ordinal_of(*pod, group.set.name);
    (ordinal ? by_ordinal[*ordinal] : unnumbered).push_back(pod);
  }
  for (int index = 0; index < participant.spec.wanted; ++index) {
    const int ordinal = group.set.ordinal_at(index);
    std::vector<PodPtr>& existing = by_ordinal[ordinal];
    if (existing.empty() && !unnumbered.empty()) {
      existing.push_back(unnumbered.back());
      unnumbered.pop_back();
    }
    add_identity(participant, existing,
                 keeps_revisions && !existing.empty() ? group.replacement_in_revision(existing.front())
                                                      : group.make(replacement_revision(), ordinal),
                 scenario.rolls(participants.size()) ? group.make(Revision::next, ordinal) : nullptr);
  }
}

// Adds an identity for each node that the new revision runs on, or outside a rollout, for each existing pod.
void StateLayout::add_daemons(Participant& participant) {
  const ReplicaGroup& group = *participant.spec.group;
  if (!scenario.rolls(participants.size())) {
    for (const PodPtr& pod : group.pods)
      add_identity(participant, {pod}, workload::unbound_copy(*pod), nullptr);
    return;
  }
  absl::flat_hash_map<std::string, std::vector<PodPtr>> by_node;
  for (const PodPtr& pod : group.pods)
    by_node[pod->node_name.empty() ? pod->pinned_node : pod->node_name].push_back(pod);
  for (const auto& node : baseline.snapshot().nodes) {
    if (const PodPtr next = group.make_daemon(Revision::next, *node))
      add_identity(participant, by_node[node->name], nullptr, next);
  }
}

const Participant* StateLayout::participant_of(const ReplicaGroup& group) const {
  const auto found = participant_by_replica_group_.find(group.index);
  return found != participant_by_replica_group_.end() ? &participants[found->second] : nullptr;
}

std::vector<std::size_t> StateLayout::waiting_slot_classes(const Participant& participant) const {
  std::vector<std::size_t> waiting;
  for (std::uint32_t slot = participant.slots.first; slot < participant.slots.last;
       slot = slot_class(slot).slots.last) {
    const auto is_pending = [](const Slot& each) { return each.phase == Phase::pending; };
    if (slot_class(slot).revision != Revision::existing ||
        slot_class(slot).slots.count(initial_state, is_pending) > 0)
      waiting.push_back(class_of_slot[slot]);
  }
  return waiting;
}

std::size_t StateLayout::zone_of(NodeId node, const State& state) const {
  if (node == kNoNode) return baseline.zones().size();
  if (index_of(node) < baseline.node_count()) return baseline.zone_of(node);
  return baseline.zone_index(
      baseline.catalog().offerings[state.added[index_of(node) - baseline.node_count()]].zone);
}

capacity::GroupId StateLayout::group_of(NodeId node, const State& state) const {
  return index_of(node) < baseline.node_count()
             ? baseline.catalog().group_of(baseline.node(node)).value()
             : baseline.catalog().offerings[state.added[index_of(node) - baseline.node_count()]].group;
}

schedule::NodeSet StateLayout::closed_nodes(const State& state) const {
  schedule::NodeSet closed;
  if (state.epoch == 0 || scenario.disruption == Disruption::rollout) return closed;
  for (std::size_t index = 0; index < baseline.node_count() + state.added.size(); ++index) {
    const auto node = static_cast<NodeId>(index);
    const bool is_closed = scenario.procedure ? state.node_phases[node] >= NodePhase::cordoned &&
                                                    state.node_phases[node] <= NodePhase::deleted
                           : scenario.disruption == Disruption::drain_in_turn
                               ? index + 1 == state.epoch && index < baseline.node_count()
                               : is_disrupted(node, state);
    if (is_closed) closed.insert(node);
  }
  return closed;
}

bool StateLayout::is_disrupted(NodeId node, const State& state) const {
  return scenario.zone ? zone_of(node, state) == *scenario.zone : scenario.nodes.contains(node);
}

}  // namespace kubestow::simulate
