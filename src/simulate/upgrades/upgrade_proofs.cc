#include "simulate/upgrades/upgrade_proofs.h"

#include <absl/algorithm/container.h>

#include <set>

#include "schedule/spread_rules.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

bool is_ready(const Slot& slot) { return slot.phase == Phase::ready; }

// Whether the eviction of any pod of the participant is refused while it is the only ready one.
bool last_ready_pod_stays(StaticBounds& bounds, const Participant& own) {
  State state = bounds.layout().initial_state;
  for (const std::uint32_t slot : own.slots) state.slots[slot] = {};
  for (const std::uint32_t slot : own.slots) {
    state.slots[slot].phase = Phase::ready;
    if (bounds.loader().transitions().eviction_blocker(state, slot).empty()) return false;
    state.slots[slot] = {};
  }
  return true;
}

// Whether every zone that the rule counts has a counted node at every moment, and no other zone gets one.
bool keeps_its_zones(const StaticBounds& bounds, const schedule::SpreadRule& rule) {
  const StateLayout& layout = bounds.layout();
  const Procedure& procedure = *layout.scenario.procedure;
  std::set<std::size_t> at_first;
  std::set<std::size_t> at_any_time;
  std::set<std::size_t> throughout;
  bool counts_whole_group = true;
  bounds.loader().cluster().nodes().present().for_each([&](NodeId node) {
    const bool is_new = index_of(node) >= layout.baseline.node_count();
    const bool is_counted = rule.counts.counted_nodes().contains(node);
    if (is_new || layout.scenario.nodes.contains(node)) {
      counts_whole_group &= is_counted;
    } else if (is_counted) {
      throughout.insert(layout.zone_of(node, bounds.state()));
    }
    if (is_counted) at_any_time.insert(layout.zone_of(node, bounds.state()));
    if (is_counted && !is_new) at_first.insert(layout.zone_of(node, bounds.state()));
  });
  const bool never_empties_a_zone =
      procedure.reimages ||
      (procedure.replaces_nodes() && !procedure.cordons_all && procedure.max_unavailable == 0);
  std::set<std::size_t> with_surge;
  for (const capacity::OfferingId offering : procedure.sure_surge)
    with_surge.insert(layout.baseline.zone_index(layout.baseline.catalog().offerings[offering].zone));
  if (counts_whole_group && !rule.constraint.honor_taints) {
    layout.scenario.nodes.for_each([&](NodeId node) {
      const std::size_t zone = layout.baseline.zone_of(node);
      if (never_empties_a_zone || with_surge.contains(zone)) throughout.insert(zone);
    });
  }
  const bool may_get_unknown_nodes =
      layout.may_add_nodes() || (procedure.reimages && procedure.max_surge > 0 && !counts_whole_group);
  return at_first == at_any_time && throughout == at_first &&
         (!may_get_unknown_nodes || at_first.size() == layout.baseline.zones().size());
}

// Whether the rule counts all the participant's pods and no others, and these begin with a skew of at most 1.
bool begins_balanced(StaticBounds& bounds, std::size_t participant, const schedule::SpreadRule& rule) {
  const StateLayout& layout = bounds.layout();
  const Participant& own = layout.participants[participant];
  std::map<std::size_t, int> by_zone;
  std::map<std::size_t, int> fixed;
  rule.counts.counted_nodes().for_each([&](NodeId node) {
    by_zone[layout.zone_of(node, bounds.state())] = 0;
    fixed[layout.zone_of(node, bounds.state())] = rule.counts.at(node);
  });
  for (const std::uint32_t slot : own.slots) {
    const Slot& initial = layout.initial_state.slots[slot];
    if (!rule.counts.counts(bounds.loader().examples()[layout.class_of_slot[slot]])) return false;
    if (!initial.running()) continue;
    if (!rule.counts.counted_nodes().contains(initial.node)) return false;
    ++by_zone[layout.baseline.zone_of(initial.node)];
    if (bounds.state().slots[slot].running()) --fixed[layout.baseline.zone_of(initial.node)];
  }
  const auto [least, most] =
      absl::c_minmax_element(by_zone, [](const auto& a, const auto& b) { return a.second < b.second; });
  // With fewer zones than minDomains, the skew is measured from 0.
  return !by_zone.empty() && std::ssize(by_zone) >= rule.constraint.min_domains &&
         most->second - least->second <= 1 &&
         absl::c_all_of(fixed, [](const auto& each) { return each.second == 0; });
}

}  // namespace

Proof prove_stays_up(StaticBounds& bounds, std::size_t participant, const Proof& completes) {
  const StateLayout& layout = bounds.layout();
  const Procedure& procedure = *layout.scenario.procedure;
  const Participant& own = layout.participants[participant];
  if (own.slots.count(bounds.state(), is_ready) > 0)
    return {Holds::always, "a ready replica runs on a node that stays"};
  const bool has_ready_pod = own.slots.count(layout.initial_state, is_ready) > 0;
  if (!has_ready_pod && bounds.starts_as_in_input(participant))
    return {Holds::never, "it has no ready replica"};
  if (!has_ready_pod || !own.never_scales_down)
    return {Holds::unknown, "where its replicas run by then depends on the scheduler"};
  if (bounds.shares_a_budget(participant)) return {Holds::unknown, "its budget covers another workload too"};
  if (last_ready_pod_stays(bounds, own)) {
    if (procedure.forces && own.wanted() == 1 && completes.holds == Holds::never &&
        !procedure.plans_replacements)
      return {Holds::never, "its only replica is deleted by force"};
    if (bounds.may_be_preempted(participant))
      return {Holds::unknown, "a pod of a higher priority could preempt it"};
    if (procedure.forces && completes.holds != Holds::always)
      return {Holds::unknown, "its pods could be deleted by force"};
    if (tolerates_cordon(*layout.pods[own.slots.last - 1]))
      return {Holds::unknown, "it tolerates the cordon, and could go down with a node"};
    return {Holds::always, "the eviction of its last ready replica is refused"};
  }
  if (own.wanted() > 1 || own.slots.count(layout.initial_state, &Slot::present) > 1)
    return {Holds::unknown, "no budget keeps its last ready replica"};
  const Slot& only = layout.initial_state.slots[own.slots.first];
  if (!layout.is_disrupted(only.node, layout.initial_state) || !bounds.starts_as_in_input(participant))
    return {Holds::unknown, "a pod of a higher priority could preempt it"};
  return completes.holds == Holds::always || (!procedure.plans_replacements &&
                                              bounds.loader()
                                                  .transitions()
                                                  .eviction_blocker(layout.initial_state, own.slots.first)
                                                  .empty())
             ? Proof{Holds::never, "its only replica is evicted"}
             : Proof{Holds::unknown, "its only replica stays up only if its node is not replaced"};
}

Proof prove_spread_after_upgrade(StaticBounds& bounds, std::size_t participant, const Proof& completes) {
  const StateLayout& layout = bounds.layout();
  const Participant& own = layout.participants[participant];
  const PodId pod = bounds.loader().examples()[next_slot_class(layout, own)];
  Proof only_scores{Holds::unknown, "only the scheduler's scores keep it spread"};
  if (bounds.loader().cluster().pod(pod).spec->spread.empty()) {
    if (own.wanted() == 1) return {Holds::always, "it has one replica"};
    return count_pods(layout, bounds.state(), own).zones.size() > 1
               ? Proof{Holds::always, "replicas that do not move are in two zones"}
               : only_scores;
  }
  if (!bounds.loader().scheduler().would_try(pod))
    return {Holds::unknown, "the scheduler does not take its pods"};
  for (const bool hard : {true, false}) {
    for (const schedule::SpreadRule& rule :
         schedule::spread_rules(bounds.loader().scheduler().incoming(pod), hard).rules) {
      if (bounds.counts_others({schedule::DomainRule::Effect::limits_skew, &rule.counts}, participant))
        return {Holds::unknown, "its spread counts the pods of another workload"};
      if (peak_replicas(layout, own) <= rule.constraint.max_skew && !rule.counts.has_pods()) continue;
      if (!hard) return only_scores;
      if (rule.constraint.topology_key != label::kZone || rule.constraint.max_skew != 1 ||
          !keeps_its_zones(bounds, rule))
        return {Holds::unknown, "evictions or new nodes could leave its domains uneven"};
      if (rule.constraint.honor_taints && completes.holds != Holds::always)
        return {Holds::unknown, "a replica could stay on a cordoned node, where its rule does not count it"};
      if (!own.never_scales_down || !own.replica_sets.empty() || !begins_balanced(bounds, participant, rule))
        return {Holds::unknown, "it is not evenly spread to begin with"};
    }
  }
  return {Holds::always, "its rules put each replacement in an emptiest zone"};
}

}  // namespace kubestow::simulate
