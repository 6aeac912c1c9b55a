#include "simulate/goals.h"

#include <absl/algorithm/container.h>

#include "schedule/spread_rules.h"

namespace kubestow::simulate {
namespace {

int updated_and_ready(const Cast& cast, const State& state, const Part& part) {
  int count = 0;
  for (const std::uint32_t slot : part.slots)
    count += cast.role(slot).age == Age::next && state.slots[slot].phase == Phase::ready ? 1 : 0;
  return count;
}

bool declares_spread(const Cast& cast, const Part& part) {
  return !cast.pods[cast.roles[next_role(cast, part)].slots.first]->spec->spread.empty();
}

bool has_survivor(const Cast& cast, const State& state, const Part& part) {
  return part.slots.count(state, [&](const Slot& slot) {
    return slot.phase == Phase::ready && is_serving(cast, state, slot);
  }) > 0;
}

Fate good_if(bool holds) { return holds ? Fate::good : Fate::bad; }

Fate judge_spread(Stage& stage, const State& state, const Part& part) {
  const Cast& cast = stage.cast();
  if (updated_and_ready(cast, state, part) < part.wanted()) return Fate::moot;
  if (part.wanted() == 0) return Fate::good;
  if (declares_spread(cast, part)) return good_if(!find_breach(stage, state, part));
  return good_if(part.wanted() == 1 || census(cast, state, part).zones.size() > 1);
}

bool is_in_census(const Cast& cast, const State& state, const Slot& slot) {
  return cast.situation.event == Event::nothing ? slot.running() : is_serving(cast, state, slot);
}

std::string zone_name(const Cast& cast, const State& state, NodeId node) {
  const std::size_t zone = cast.zone_of(node, state);
  return zone < cast.world.zones().size() ? cast.world.zones()[zone] : "";
}

}  // namespace

bool is_serving(const Cast& cast, const State& state, const Slot& slot) {
  if (!slot.running()) return false;
  const Event event = cast.situation.event;
  const bool struck = event == Event::nothing || (event == Event::outage && state.act > 0);
  return !struck || !cast.is_hit(slot.node, state);
}

std::size_t next_role(const Cast& cast, const Part& part) { return cast.role_of[part.slots.last - 1]; }

Census census(const Cast& cast, const State& state, const Part& part) {
  Census counted;
  for (const std::uint32_t index : part.slots) {
    const Slot& slot = state.slots[index];
    if (slot.phase == Phase::pending) ++counted.pending;
    if (!is_in_census(cast, state, slot)) continue;
    const std::string name = zone_name(cast, state, slot.node);
    ++counted.zones[name];
    if (cast.role(index).age == Age::next) ++counted.updated[name];
  }
  return counted;
}

std::map<NodeId, NodeCensus> census_by_node(const Cast& cast, const State& state, const Part& part) {
  std::map<NodeId, NodeCensus> nodes;
  for (const std::uint32_t index : part.slots) {
    const Slot& slot = state.slots[index];
    if (slot.node == kNowhere || !is_in_census(cast, state, slot)) continue;
    NodeCensus& counted = nodes[slot.node];
    counted.zone = zone_name(cast, state, slot.node);
    ++counted.replicas;
    if (cast.role(index).age == Age::next) ++counted.updated;
  }
  return nodes;
}

Census census(const Cast& cast, const State& state, const Team& team) {
  if (const Part* part = cast.part_of(team)) return census(cast, state, *part);
  Census counted;
  for (const PodPtr& pod : team.pods) {
    const std::optional<NodeId> node = cast.world.find_node(pod->node_name);
    ++counted.zones[node ? cast.world.node(*node).zone() : ""];
  }
  return counted;
}

std::optional<Breach> find_breach(Stage& stage, const State& state, const Part& part) {
  const PodId example = stage.examples()[next_role(stage.cast(), part)];
  if (!stage.scheduler().would_try(example)) return std::nullopt;
  for (const bool hard : {true, false}) {
    for (schedule::SpreadRule& rule :
         schedule::spread_rules(stage.scheduler().incoming(example), hard).rules) {
      // A selector that misses the workload's own pods was still meant for them.
      if (!rule.counts.counts(example)) {
        rule.counts =
            schedule::DomainCounts(stage.cluster(), rule.counts.topology(), rule.counts.counted_nodes());
        for (const std::uint32_t slot : part.slots) {
          if (state.slots[slot].running()) rule.counts.add(state.slots[slot].node, 1, 1);
        }
      }
      if (const int skew = rule.skew(); skew > rule.constraint.max_skew)
        return Breach{rule.constraint.topology_key, skew, rule.constraint.max_skew, hard};
    }
  }
  return std::nullopt;
}

Fate judge(Stage& stage, const State& state, const Question& question) {
  const Cast& cast = stage.cast();
  const Part* part = cast.part_of(*question.team);
  if (part == nullptr) return Fate::good;
  switch (question.property) {
    case Property::survives:
      return good_if(has_survivor(cast, state, *part));
    case Property::recovers:
      return good_if(part->slots.count(state, [&](const Slot& slot) {
        return is_serving(cast, state, slot);
      }) >= part->wanted());
    case Property::keeps_spread:
      return judge_spread(stage, state, *part);
    case Property::completes:
      break;
  }
  if (!cast.situation.drains()) return good_if(updated_and_ready(cast, state, *part) >= part->wanted());
  return good_if(part->slots.count(state, [](const Slot& slot) { return slot.mark >= Mark::summoned; }) == 0);
}

bool is_past_danger(const Cast& cast, const State& state, const Question& question) {
  const Part& part = *cast.part_of(*question.team);
  if (question.property == Property::survives) return part.keeps_surplus && has_survivor(cast, state, part);
  return question.property == Property::keeps_spread && state.act > 0 && part.wanted() > 0 &&
         !declares_spread(cast, part) && census(cast, state, part).updated.size() > 1;
}

}  // namespace kubestow::simulate
