#include "simulate/cast.h"

#include <absl/algorithm/container.h>

#include <map>

#include "workload/daemons.h"

namespace kubestow::simulate {
namespace {

Slot slot_of(const Pod& pod, const World& world) {
  if (pod.node_name.empty()) return {Phase::pending};
  // A pod whose node is not in the input counts as a replica, and is nowhere for the rules.
  const NodeId node = world.find_node(pod.node_name).value_or(kNowhere);
  if (pod.terminating) return {Phase::lost, Mark::none, node};
  return {pod.status.ready ? Phase::ready : Phase::unready, Mark::none, node};
}

bool alike(const Pod& a, const Pod& b, bool may_be_preempted) {
  const auto same_claim = [](const ClaimUse& x, const ClaimUse& y) { return x.name == y.name; };
  return a.labels == b.labels && a.spec == b.spec && a.controller_selector == b.controller_selector &&
         a.pinned_node == b.pinned_node && a.terminating == b.terminating &&
         a.deletion_cost == b.deletion_cost && absl::c_equal(a.claims, b.claims, same_claim) &&
         (!may_be_preempted || a.status.started == b.status.started);
}

// The revisions of the pods, from the oldest.
std::vector<std::string> revisions_of(const Team& team) {
  std::vector<PodPtr> by_age = team.pods;
  absl::c_stable_sort(by_age, [](const PodPtr& a, const PodPtr& b) { return a->created < b->created; });
  std::vector<std::string> revisions;
  for (const PodPtr& pod : by_age) {
    std::string revision = pod->labels->value_or(team.set.revision_label);
    if (!absl::c_linear_search(revisions, revision)) revisions.push_back(std::move(revision));
  }
  return revisions;
}

std::vector<PodPtr> make_many(const Team& team, Age age, int count) {
  std::vector<PodPtr> pods;
  for (int ordinal = 0; team.is_replaced() && ordinal < count; ++ordinal)
    pods.push_back(team.make(age, ordinal));
  return pods;
}

}  // namespace

Cast::Cast(const World& its_world, Situation its_situation)
    : world(its_world), situation(std::move(its_situation)) {
  for (const Player& player : situation.players) {
    Part part{player, {static_cast<std::uint32_t>(pods.size())}, !player.has_surplus()};
    if (player.team->is_daemon()) {
      add_daemons(part);
    } else if (player.team->is_stateful()) {
      add_ordinals(part);
    } else {
      add_replicas(part);
    }
    part.slots.last = static_cast<std::uint32_t>(pods.size());
    part_by_team_[player.team->index] = parts.size();
    parts.push_back(std::move(part));
  }
}

SlotRange Cast::add_role(Age age, const std::vector<PodPtr>& members, int generation) {
  const auto first = static_cast<std::uint32_t>(pods.size());
  const SlotRange range{first, first + static_cast<std::uint32_t>(members.size())};
  if (members.empty()) return range;
  for (const PodPtr& pod : members) {
    pods.push_back(pod);
    role_of.push_back(static_cast<std::uint32_t>(roles.size()));
    opening.slots.push_back(age == Age::existing ? slot_of(*pod, world) : Slot{});
  }
  roles.push_back({parts.size(), age, range, generation, {}});
  return range;
}

void Cast::add_replicas(Part& part) {
  const Team& team = *part.player.team;
  const int wanted = part.player.wanted;
  const std::vector<std::string> revisions = revisions_of(team);
  if (!part.player.without_old_pods) {
    std::vector<std::vector<PodPtr>> groups;
    for (const PodPtr& pod : team.pods) {
      const auto group = absl::c_find_if(groups, [&](const auto& members) {
        return alike(*members[0], *pod, part.player.may_be_preempted);
      });
      (group != groups.end() ? *group : groups.emplace_back()).push_back(pod);
    }
    for (const std::vector<PodPtr>& group : groups) {
      const auto revision = absl::c_find(revisions, group[0]->labels->value_or(team.set.revision_label));
      add_role(Age::existing, group, static_cast<int>(revision - revisions.begin()));
    }
    // A pod that was made here may itself be displaced, and linger beside its replacement.
    int lingering = situation.event == Event::upgrade ? wanted : 0;
    if (situation.event == Event::outage || situation.event == Event::drain)
      lingering = part.player.is_at_rest() ? 0 : wanted;
    part.refills = add_role(refill_age(), make_many(team, refill_age(), wanted + lingering),
                            std::max(0, static_cast<int>(revisions.size()) - 1));
  }
  part.next = add_role(Age::next, make_many(team, Age::next, situation.rolls(parts.size()) ? wanted : 0));
}

void Cast::add_seat(Part& part, const std::vector<PodPtr>& existing, const PodPtr& refill,
                    const PodPtr& next) {
  Seat seat{{static_cast<std::uint32_t>(pods.size())}};
  for (const PodPtr& pod : existing) add_role(Age::existing, {pod});
  if (refill) seat.refill = add_role(refill_age(), {refill}).first;
  if (next) seat.next = add_role(Age::next, {next}).first;
  seat.slots.last = static_cast<std::uint32_t>(pods.size());
  part.seats.push_back(seat);
}

// A pod that has no seat is one that the controller deletes before anything else.
void Cast::add_ordinals(Part& part) {
  const Team& team = *part.player.team;
  if (team.owner == nullptr) {
    for (std::size_t index = 0; index < team.pods.size(); ++index)
      add_seat(part, {team.pods[index]}, team.make(Age::current, static_cast<int>(index)), nullptr);
    return;
  }
  std::map<int, std::vector<PodPtr>> by_ordinal;
  std::vector<PodPtr> unnumbered;  // written by hand, and matched by the selector
  for (const PodPtr& pod : team.pods) {
    const std::optional<int> ordinal = workload::ordinal_of(*pod, team.set.name);
    (ordinal ? by_ordinal[*ordinal] : unnumbered).push_back(pod);
  }
  for (int index = 0; index < part.player.wanted; ++index) {
    const int ordinal = team.set.first_ordinal + index;
    std::vector<PodPtr>& existing = by_ordinal[ordinal];
    if (existing.empty() && !unnumbered.empty()) {
      existing.push_back(unnumbered.back());
      unnumbered.pop_back();
    }
    add_seat(part, existing, team.make(refill_age(), ordinal),
             situation.rolls(parts.size()) ? team.make(Age::next, ordinal) : nullptr);
  }
}

void Cast::add_daemons(Part& part) {
  const Team& team = *part.player.team;
  if (!situation.rolls(parts.size())) {
    for (const PodPtr& pod : team.pods) add_seat(part, {pod}, workload::replacement_for(*pod), nullptr);
    return;
  }
  absl::flat_hash_map<std::string, std::vector<PodPtr>> by_node;
  for (const PodPtr& pod : team.pods)
    by_node[pod->node_name.empty() ? pod->pinned_node : pod->node_name].push_back(pod);
  for (const auto& node : world.snapshot().nodes) {
    if (const PodPtr next = team.make_daemon(Age::next, *node))
      add_seat(part, by_node[node->name], nullptr, next);
  }
}

const Part* Cast::part_of(const Team& team) const {
  const auto found = part_by_team_.find(team.index);
  return found != part_by_team_.end() ? &parts[found->second] : nullptr;
}

std::vector<std::size_t> Cast::waiting_roles(const Part& part) const {
  std::vector<std::size_t> waiting;
  for (std::uint32_t slot = part.slots.first; slot < part.slots.last; slot = role(slot).slots.last) {
    const auto is_pending = [](const Slot& each) { return each.phase == Phase::pending; };
    if (role(slot).age != Age::existing || role(slot).slots.count(opening, is_pending) > 0)
      waiting.push_back(role_of[slot]);
  }
  return waiting;
}

std::size_t Cast::zone_of(NodeId node, const State& state) const {
  if (node == kNowhere) return world.zones().size();
  if (index_of(node) < world.node_count()) return world.zone_of(node);
  return world.zone_index(world.catalog().offers[state.added[index_of(node) - world.node_count()]].zone);
}

bool Cast::is_hit(NodeId node, const State& state) const {
  return situation.zone ? zone_of(node, state) == *situation.zone : situation.nodes.contains(node);
}

}  // namespace kubestow::simulate
