#include "simulate/certain_shortage.h"

#include <absl/algorithm/container.h>

#include "schedule/dependencies.h"
#include "schedule/filters/resources.h"
#include "simulate/domain_bounds.h"

namespace kubestow::simulate {
namespace {

using Effect = schedule::DomainRule::Effect;

// Returns a number such that, if more pods of the class are needed, they cannot all be placed. The result is
// empty if the scheduler would not try the pod.
//
// The number is the sum of the copies that fit on each node beside the fixed pods, and at most one for each
// domain if the pods repel each other. Moving pods could only lower it. Affinity and spread, which moving
// pods could help to satisfy, are ignored, except that the result is 0 if a spread rule is sure to leave the
// last pod without a node.
std::optional<int> most_placed(StaticBounds& bounds, std::size_t slot_class) {
  StateLoader& loader = bounds.loader();
  const StateLayout& layout = bounds.layout();
  const PodId pod = loader.examples()[slot_class];
  if (!loader.scheduler().would_try(pod)) return std::nullopt;
  schedule::FilterChain& filters = loader.scheduler().filters(pod);
  schedule::NodeSet nodes = filters.candidate_nodes();
  const std::vector<schedule::DomainRule> domain_rules = filters.domain_rules();
  // Whether the spread rule's minimum is held at 0 by an empty domain that can take no pod, so that every
  // domain with maxSkew fixed pods is closed. Lost pods count in their domain until they are evicted, but by
  // the time the last replacement is created they are all terminating, so that pod does see the minimum of 0.
  const auto minimum_stays_zero = [&](const schedule::DomainRule& domain_rule) {
    if (layout.scenario.disruption == Disruption::rollout || !domain_rule.counts->counts(pod) ||
        !bounds.starts_as_in_input(layout.slot_classes[slot_class].participant))
      return false;
    if (bounds.counts_others(domain_rule, layout.slot_classes[slot_class].participant)) return false;
    schedule::NodeSet closed = domain_rule.counts->counted_nodes();
    nodes.for_each([&](NodeId node) {
      if (closed.contains(node))
        domain_rule.counts->topology().erase_members(domain_rule.counts->topology().domain_of(node), closed);
    });
    return closed.find_first([&](NodeId node) { return domain_rule.counts->at(node) == 0; }).has_value();
  };
  schedule::NodeSet for_the_last = nodes;
  for (const schedule::DomainRule& domain_rule : domain_rules) {
    if (domain_rule.effect == Effect::limits_skew && minimum_stays_zero(domain_rule))
      narrow_by(domain_rule, for_the_last);
  }
  for (const schedule::DomainRule& domain_rule : domain_rules) {
    if (domain_rule.effect == Effect::repels) narrow_by(domain_rule, nodes);
  }
  if (!for_the_last.intersects(nodes)) return 0;
  std::int64_t most = 0;
  const schedule::OnePerNodeKeys keys = schedule::one_per_node_keys(loader.cluster(), pod);
  nodes.for_each([&](NodeId node) {
    most += schedule::copies_that_fit(loader.cluster(), pod, node,
                                      schedule::max_copies_on(loader.cluster().nodes()[node], keys));
  });
  for (const schedule::DomainRule& domain_rule : domain_rules) {
    const schedule::Topology& topology = domain_rule.counts->topology();
    if (domain_rule.effect == Effect::repels && domain_rule.counts->counts(pod) &&
        nodes.overlap(topology.labelled()) == schedule::NodeSet::Overlap::all)
      most = std::min<std::int64_t>(most, topology.domains_among(nodes));
  }
  return static_cast<int>(std::min<std::int64_t>(most, 1 << 30));
}

// Works as most_placed(), after taking away the pods that the bounds take to stay in place although they may
// be preempted, such as daemon pods.
std::optional<int> most_placed_after_preemption(StaticBounds& bounds, std::size_t slot_class) {
  schedule::Cluster& cluster = bounds.loader().cluster();
  const schedule::Cluster::Checkpoint before = cluster.checkpoint();
  if (bounds.exposure().any()) {
    cluster.nodes().present().for_each([&](NodeId node) {
      for (const PodId id : std::vector(cluster.pods_on(node))) {
        const Pod& pod = cluster.pod(id);
        if (bounds.exposure().exposes(bounds.layout().baseline.replica_group_of(pod), pod, node))
          cluster.unbind(id);
      }
    });
  }
  const std::optional<int> most = most_placed(bounds, slot_class);
  cluster.rollback(before);
  return most;
}

// Returns how many pods, beside those that run in the input, are certain to need one of the nodes that an
// outage or a drain leaves.
int certain_replacements(StaticBounds& bounds, std::size_t participant) {
  const StateLayout& layout = bounds.layout();
  const Participant& own = layout.participants[participant];
  const Disruption disruption = layout.scenario.disruption;
  const bool all_leave =
      disruption == Disruption::outage ||
      (disruption == Disruption::drain && layout.baseline.budgets_of(*own.spec.group).empty());
  if (!all_leave || own.has_identities() || !own.replica_sets.empty()) return 0;
  return own.wanted() - own.slots.count(layout.initial_state, [&](const Slot& slot) {
    return slot.running() && !layout.is_disrupted(slot.node, layout.initial_state);
  });
}

// Whether the rule counts every pod of the participant, and no other pod.
bool counts_just(StaticBounds& bounds, const schedule::DomainRule& domain_rule, std::size_t participant) {
  const StateLayout& layout = bounds.layout();
  const Participant& own = layout.participants[participant];
  const schedule::DomainCounts& counts = *domain_rule.counts;
  for (const std::uint32_t slot : own.slots) {
    const Slot& initial = layout.initial_state.slots[slot];
    if (!counts.counts(bounds.loader().examples()[layout.class_of_slot[slot]]) ||
        (initial.running() && !counts.counted_nodes().contains(initial.node)))
      return false;
  }
  std::vector<int> by_zone(layout.baseline.zones().size());
  counts.counted_nodes().for_each(
      [&](NodeId node) { by_zone[layout.baseline.zone_of(node)] = counts.at(node); });
  return absl::c_accumulate(by_zone, 0) == own.slots.count(bounds.state(), &Slot::running) &&
         !bounds.counts_others(domain_rule, participant);
}

}  // namespace

bool lacks_room(StaticBounds& bounds, std::size_t participant) {
  const StateLayout& layout = bounds.layout();
  const Participant& own = layout.participants[participant];
  const bool rolls = layout.scenario.rolls(participant);
  const int needed = !rolls                 ? certain_replacements(bounds, participant)
                     : own.has_identities() ? 1
                                            : own.wanted();
  if (needed <= 0 || (layout.may_add_nodes() && !own.spec.group->is_daemon())) return false;
  std::int64_t most = 0;
  for (const std::size_t slot_class : layout.waiting_slot_classes(own)) {
    const bool is_next = layout.slot_classes[slot_class].revision == Revision::next;
    if (is_next != rolls) continue;
    const int placed = most_placed_after_preemption(bounds, slot_class).value_or(needed);
    // In a rollout, each class of the new revision must be placed. Otherwise the classes share the need.
    if (rolls && placed < needed) return true;
    most += placed;
  }
  return !rolls && own.spec.group->is_replaced() && most < needed;
}

bool is_capped_by_lost_zone(StaticBounds& bounds, std::size_t participant) {
  const StateLayout& layout = bounds.layout();
  const Participant& own = layout.participants[participant];
  if (layout.scenario.disruption != Disruption::outage || !layout.scenario.zone ||
      own.replacements.size() == 0 || certain_replacements(bounds, participant) <= 0 ||
      !bounds.starts_as_in_input(participant) ||
      own.slots.count(layout.initial_state, &Slot::active) != own.wanted())
    return false;
  const PodId pod = bounds.loader().examples()[layout.class_of_slot[own.replacements.first]];
  if (!bounds.loader().scheduler().would_try(pod)) return false;
  schedule::FilterChain& filters = bounds.loader().scheduler().filters(pod);
  if (bounds.admitting_nodes(layout.class_of_slot[own.replacements.first]).intersects(layout.scenario.nodes))
    return false;
  return absl::c_any_of(filters.domain_rules(), [&](const schedule::DomainRule& domain_rule) {
    if (domain_rule.effect != Effect::limits_skew || domain_rule.constraint->topology_key != label::kZone ||
        !domain_rule.counts->counted_nodes().intersects(layout.scenario.nodes) ||
        !counts_just(bounds, domain_rule, participant))
      return false;
    const std::int64_t skew = domain_rule.constraint->max_skew;
    const int domains = domain_rule.counts->topology().domains_among(domain_rule.counts->counted_nodes());
    const std::int64_t by_placement = std::max(skew, (own.wanted() + (domains - 1) * skew) / domains);
    std::int64_t most = 0;
    std::int64_t least_of_a_zone = std::numeric_limits<std::int64_t>::max();
    for (std::size_t zone = 0; zone < layout.baseline.zones().size(); ++zone) {
      if (zone == layout.scenario.zone) continue;
      const std::int64_t of_zone =
          std::max<std::int64_t>(by_placement, own.slots.count(layout.initial_state, [&](const Slot& slot) {
            return slot.running() && layout.zone_of(slot.node, layout.initial_state) == zone;
          }));
      most += of_zone;
      least_of_a_zone = std::min(least_of_a_zone, of_zone);
    }
    return most == 0 || most - least_of_a_zone + skew < own.wanted();
  });
}

}  // namespace kubestow::simulate
