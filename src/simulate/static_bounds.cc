#include "simulate/static_bounds.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include <map>
#include <set>

#include "schedule/admitting_nodes.h"
#include "schedule/dependencies.h"
#include "simulate/domain_bounds.h"
#include "simulate/growth_bounds.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

using Effect = schedule::DomainRule::Effect;

bool surges(const Participant& participant) {
  return participant.set().update.max_surge.rounded_up(participant.wanted()) > 0;
}

// What the slot holds in StaticBounds::state(): its pod if that is fixed, and nothing if the pod is a moving
// one.
//
// A running pod is fixed unless a scale-down might pick it, a rollout replaces it, a drain evicts it, or it
// is exposed. Drains leave DaemonSet pods alone. The old pod of a DaemonSet that surges counts as fixed,
// because its successor must fit beside it. A pod on a lost node stays there for good, either terminating or
// unready.
Slot in_every_run(const StateLayout& layout, const Exposure& exposure, std::uint32_t index) {
  const Slot& slot = layout.initial_state.slots[index];
  const Participant& participant = layout.participant(index);
  const Disruption disruption = layout.scenario.disruption;
  if (slot.phase == Phase::lost) return slot;
  if (!slot.running() || !participant.never_scales_down) return {};
  if (!layout.pods[index]->is_daemon() &&
      exposure.exposes(participant.spec.group, *layout.pods[index], slot.node))
    return {};
  if (layout.scenario.rolls(layout.slot_class(index).participant))
    return participant.spec.group->is_daemon() && surges(participant) ? slot : Slot{};
  if (disruption == Disruption::drain_in_turn) return layout.pods[index]->is_daemon() ? slot : Slot{};
  if (disruption == Disruption::none || !layout.is_disrupted(slot.node, layout.initial_state)) return slot;
  if (layout.scenario.drains()) return layout.pods[index]->is_daemon() ? slot : Slot{};
  return {is_evicted_from_lost_node(*layout.pods[index]) ? Phase::lost : Phase::unready, Mark::none,
          slot.node};
}

double sum_of_largest(std::vector<double> weights, int count) {
  const auto end = weights.begin() + std::min<std::ptrdiff_t>(count, std::ssize(weights));
  std::nth_element(weights.begin(), end, weights.end(), std::greater());
  return std::accumulate(weights.begin(), end, 0.0);
}

// The moving pods may close up to `count` of the topology's domains to the incoming pod. A null topology
// stands for single nodes.
struct DomainExclusions {
  const schedule::Topology* topology;
  int count;
};

// Whether one of the nodes is sure to stay feasible. Each exclusion is taken to close the heaviest domains,
// so the nodes that really stay open weigh at least what is left. If the moving pods cannot fill that weight,
// an open node has room. Subtracting a node twice, or letting one pod both close a domain and fill a node,
// only errs towards false.
bool keeps_feasible_node(const std::vector<NodeId>& nodes, const UnplacedLoad::Weights& weights,
                         const std::vector<DomainExclusions>& exclusions) {
  double left = 0;
  for (const NodeId node : nodes) left += weights.to_fill[node];
  for (const auto& [topology, count] : exclusions) {
    if (count == 0) continue;
    std::vector<double> by_domain(topology != nullptr ? topology->domain_count() : weights.to_fill.size());
    for (const NodeId node : nodes) {
      const std::size_t domain = topology != nullptr ? topology->domain_of(node) : index_of(node);
      if (domain != schedule::Topology::kNoDomain) by_domain[domain] += weights.to_fill[node];
    }
    left -= sum_of_largest(std::move(by_domain), count);
  }
  return !weights.can_fill(left);
}

// Whether both classes are pods of one StatefulSet ordinal. The controller creates such a pod only when the
// one before it has gone, so the two never exist together.
bool share_ordinal(const StateLayout& layout, std::size_t slot_class, std::size_t other_class) {
  const std::uint32_t slot = layout.slot_classes[slot_class].slots.first;
  const std::uint32_t other = layout.slot_classes[other_class].slots.first;
  const Participant& participant = layout.participant(slot);
  return participant.spec.group->is_stateful() &&
         absl::c_any_of(participant.identities, [&](const PodIdentity& identity) {
           return identity.slots.first <= std::min(slot, other) &&
                  std::max(slot, other) < identity.slots.last;
         });
}

}  // namespace

// What has_room() needs to know about a pod of one slot class.
struct StaticBounds::FitQuery {
  std::size_t slot_class;
  Moment moment;
  schedule::NodeSet
      candidates;  // the nodes that are feasible beside the fixed pods, leaving domain rules aside
  std::vector<schedule::DomainRule> domain_rules;
  UnplacedLoad::Weights weights;
  int closable_nodes;                     // how many single nodes may be closed to the pod
  bool has_unbound_claim;                 // whether a volume will tie the pod to a zone that is not known
  schedule::NodeSet places = candidates;  // those of every stage of an upgrade
};

StaticBounds::StaticBounds(StateLoader& loader, Exposure exposure)
    : loader_(loader),
      layout_(loader.layout()),
      exposure_(std::move(exposure)),
      state_(layout_.initial_state),
      competitors_(layout_.participants.size()),
      priorities_(layout_.participants.size(), Exposure::kNoPriority),
      possible_nodes_(layout_.participants.size()) {
  const Disruption disruption = layout_.scenario.disruption;
  for (std::uint32_t slot = 0; slot < state_.slots.size(); ++slot)
    state_.slots[slot] = in_every_run(layout_, exposure_, slot);
  if (layout_.scenario.procedure) upgrade_.emplace(layout_, state_);
  state_.epoch =
      disruption == Disruption::none || disruption == Disruption::drain_in_turn || upgrade_ ? 0 : 1;
  loader.load(state_);
  for (std::size_t slot_class = 0; slot_class < layout_.slot_classes.size(); ++slot_class) {
    const std::int32_t priority = loader.cluster().state(loader.examples()[slot_class]).priority;
    std::int32_t& highest = priorities_[layout_.slot_classes[slot_class].participant];
    highest = std::max(highest, priority);
    lowest_priority_ = std::min(lowest_priority_, priority);
  }
  for (const Participant& participant : layout_.participants) {
    const std::size_t index = moving_pods_.size();
    // A StatefulSet does not replace a pod that stays Terminating.
    const int fixed = participant.slots.count(
        state_, participant.spec.group->is_stateful() ? &Slot::present : &Slot::running);
    moving_pods_.push_back(
        std::max(0, peak_replicas(layout_, participant) - (layout_.scenario.rolls(index) ? 0 : fixed)));
    bool has_unknown_losses = !starts_as_in_input(index);
    for (const std::uint32_t slot : participant.slots)
      has_unknown_losses |=
          is_exposed(slot) && layout_.is_disrupted(layout_.initial_state.slots[slot].node, state_);
    lost_pods_.push_back(disruption == Disruption::outage && has_unknown_losses ? moving_pods_.back() : 0);
    unplaced_.add(loader.cluster(), layout_, participant, 0);
  }
  find_reach_of_disks();
  const schedule::NodeSet short_nodes = nodes_short_of_addresses();
  for (std::size_t index = 0; index < layout_.participants.size(); ++index) {
    may_lack_address_.push_back(!short_nodes.empty() && moving_pods_[index] > 0 &&
                                possible_nodes(index).intersects(short_nodes) &&
                                absl::c_any_of(layout_.waiting_slot_classes(layout_.participants[index]),
                                               [&](std::size_t slot_class) {
                                                 return loader.transitions().address_limits().needs_address(
                                                     layout_.slot_classes[slot_class].slots.first);
                                               }));
  }
}

void StaticBounds::find_reach_of_disks() {
  reach_of_ordinals_.resize(layout_.participants.size());
  schedule::Cluster& cluster = loader_.cluster();
  for (std::size_t index = 0; index < layout_.participants.size(); ++index) {
    const Participant& participant = layout_.participants[index];
    if (!participant.spec.group->is_stateful() || participant.set().claim_templates.empty() ||
        moving_pods_[index] == 0)
      continue;
    for (const PodIdentity& identity : participant.identities) {
      // All the pods of an ordinal have the same claims, and a bound claim's volume never moves.
      schedule::NodeSet& nodes = reach_of_ordinals_[index].emplace_back(cluster.nodes().present());
      for (const ClaimId claim :
           cluster.state(loader_.examples()[layout_.class_of_slot[identity.slots.first]]).claims) {
        const Volume* volume = cluster.volumes()[claim].binding.volume;
        const bool is_shared = absl::c_any_of(
            cluster.state(loader_.examples()[layout_.class_of_slot[identity.slots.last - 1]]).claims,
            [&](ClaimId other) { return other == claim; });
        if (volume == nullptr || !volume->node_affinity || !is_shared) continue;
        nodes &= cluster.nodes().matching(*volume->node_affinity);
      }
      for (const std::uint32_t slot : identity.slots) {
        if (const NodeId node = layout_.initial_state.slots[slot].node; node != kNoNode) nodes.insert(node);
      }
    }
  }
}

// How many of the participant's competitors with a pod of the class can be on these nodes.
int StaticBounds::competitors_on(std::size_t participant, const schedule::NodeSet& nodes,
                                 std::size_t slot_class) const {
  const std::vector<schedule::NodeSet>& reach = reach_of_ordinals_[participant];
  if (reach.empty()) return competitors_[participant];
  // An ordinal has one pod at a time.
  const std::uint32_t own = layout_.slot_classes[slot_class].slots.first;
  int count = 0;
  for (std::size_t ordinal = 0; ordinal < reach.size(); ++ordinal) {
    const SlotRange slots = layout_.participants[participant].identities[ordinal].slots;
    count += (own < slots.first || own >= slots.last) && reach[ordinal].intersects(nodes) ? 1 : 0;
  }
  return std::min(count, competitors_[participant]);
}

// The nodes on which the moving pods could come to need more addresses than the fixed ones leave.
schedule::NodeSet StaticBounds::nodes_short_of_addresses() const {
  const AddressLimits& limits = loader_.transitions().address_limits();
  schedule::NodeSet nodes = limits.nodes();
  if (nodes.empty()) return nodes;
  UnplacedLoad load = unplaced_;
  for (std::size_t index = 0; index < moving_pods_.size(); ++index) {
    const Participant& participant = layout_.participants[index];
    const int surge = !layout_.scenario.rolls(index) || participant.has_identities()
                          ? 0
                          : deployment_limits(participant.set().update, participant.wanted()).surge;
    // A DaemonSet puts only one more pod on each node.
    load.entries[index].count =
        participant.spec.group->is_daemon() ? std::min(moving_pods_[index], 1) : moving_pods_[index] + surge;
  }
  IdVector<NodeId, int> fixed;
  fixed.resize(layout_.baseline.node_count());
  for (std::uint32_t slot = 0; slot < state_.slots.size(); ++slot) {
    if (nodes.contains(state_.slots[slot].node) && limits.needs_address(slot))
      ++fixed[state_.slots[slot].node];
  }
  nodes.for_each([&](NodeId node) {
    nodes.set(node, fixed[node] + load.most_pods_on(loader_.cluster(), node) > limits.room_on(node));
  });
  return nodes;
}

bool StaticBounds::is_exposed(std::uint32_t slot) const {
  return exposure_.exposes(layout_.participant(slot).spec.group, *layout_.pods[slot],
                           layout_.initial_state.slots[slot].node);
}

bool StaticBounds::may_be_preempted(std::size_t participant) {
  if (!exposure_.any()) return false;
  const Participant& own = layout_.participants[participant];
  for (const std::uint32_t slot : own.slots) {
    if (is_exposed(slot)) return true;
  }
  return moving_pods_[participant] > 0 && own.spec.may_be_preempted &&
         absl::c_any_of(layout_.waiting_slot_classes(own), [&](std::size_t slot_class) {
           const Pod& pod = *layout_.pods[layout_.slot_classes[slot_class].slots.first];
           return (layout_.may_gain_nodes() && pod.priority() < exposure_.highest) ||
                  possible_nodes(participant).find_first([&](NodeId node) {
                    return exposure_.exposes(own.spec.group, pod, node);
                  });
         });
}

bool StaticBounds::starts_as_in_input(std::size_t participant) const {
  const ParticipantSpec& spec = layout_.participants[participant].spec;
  return spec.is_steady() &&
         !(exposure_.before_disruption && exposure_.exposes(layout_.baseline, *spec.group));
}

bool StaticBounds::shares_a_budget(std::size_t participant) const {
  const Participant& own = layout_.participants[participant];
  const std::vector<const DisruptionBudget*>& budgets = layout_.baseline.budgets_of(*own.spec.group);
  return !budgets.empty() && absl::c_any_of(layout_.participants, [&](const Participant& other) {
    return &other != &own &&
           absl::c_find_first_of(budgets, layout_.baseline.budgets_of(*other.spec.group)) != budgets.end();
  });
}

const schedule::NodeSet& StaticBounds::admitting_nodes(std::size_t slot_class) {
  const PodSpec& spec = *layout_.pods[layout_.slot_classes[slot_class].slots.first]->spec;
  const auto [entry, is_new] = admitting_nodes_.try_emplace(&spec);
  if (is_new) entry->second = schedule::admitting_nodes(loader_.cluster(), spec);
  return entry->second;
}

// The nodes of the baseline on which a pod of the participant can be at some time.
const schedule::NodeSet& StaticBounds::possible_nodes(std::size_t participant) {
  std::optional<schedule::NodeSet>& nodes = possible_nodes_[participant];
  if (nodes) return *nodes;
  // The disrupted nodes are tainted in state(), but were not before.
  nodes = state_.epoch > 0 ? layout_.scenario.nodes : schedule::NodeSet();
  const Participant& own = layout_.participants[participant];
  for (const std::size_t slot_class : layout_.waiting_slot_classes(own))
    *nodes |= admitting_nodes(slot_class);
  for (const std::uint32_t slot : own.slots) {
    if (const NodeId node = layout_.initial_state.slots[slot].node; node != kNoNode) nodes->insert(node);
  }
  return *nodes;
}

// Sets `competitors_` to the moving pods that compete with one pending pod of the participant, which is not
// counted itself. Before the end, each moving pod counts twice, because a terminating pod may still be there
// beside its replacement.
void StaticBounds::count_competitors(std::size_t participant, Moment moment) {
  for (std::size_t index = 0; index < moving_pods_.size(); ++index)
    competitors_[index] = moving_pods_[index] * (moment == Moment::any ? 2 : 1);
  const Participant& own = layout_.participants[participant];
  int& count = competitors_[participant];
  if (own.spec.group->is_daemon()) {
    // A DaemonSet's other pods are on other nodes.
    count = 0;
  } else if (moment == Moment::any || !layout_.scenario.rolls(participant) || own.has_identities()) {
    count = std::max(0, count - 1);
  } else if (own.set().update.keeps_old_pods) {
    count = std::max(count, own.wanted()) + own.wanted() - 1;
  } else {
    // A rollout that ends with a new pod pending has shrunk the old ReplicaSets as far as maxUnavailable lets
    // it. At most `wanted` pods then run, and at least one fewer if any may be unavailable.
    const int running_when_stuck =
        own.wanted() - (deployment_limits(own.set().update, own.wanted()).unavailable > 0 ? 1 : 0);
    count = std::max(0, running_when_stuck);
  }
}

bool StaticBounds::counts_participant(const schedule::DomainRule& domain_rule,
                                      std::size_t participant) const {
  const SlotRange slots = layout_.participants[participant].slots;
  if (slots.size() == 0) return false;
  for (std::size_t slot_class = layout_.class_of_slot[slots.first];
       slot_class <= layout_.class_of_slot[slots.last - 1]; ++slot_class) {
    if (domain_rule.counts->counts(loader_.examples()[slot_class])) return true;
  }
  return false;
}

bool StaticBounds::counts_others(const schedule::DomainRule& domain_rule, std::size_t participant) const {
  for (std::size_t other = 0; other < layout_.participants.size(); ++other) {
    if (other != participant && counts_participant(domain_rule, other)) return true;
  }
  return false;
}

// Whether the rule would count some pod whose priority is lower than `priority`.
bool StaticBounds::counts_below(const schedule::DomainRule& domain_rule, std::int32_t priority) const {
  const schedule::Cluster& cluster = loader_.cluster();
  for (std::size_t index = 0; index < cluster.pod_count(); ++index) {
    const auto pod = static_cast<PodId>(index);
    if (cluster.state(pod).priority < priority && domain_rule.counts->counts(pod)) return true;
  }
  return false;
}

// An upper bound on the moving pods that the rule counts. Pods that are stranded on a lost node are
// terminating, so they count for anti-affinity but not for spread. Needs count_competitors().
// With a query, only the pods that can be in the domain of one of its candidates count.
int StaticBounds::counted_moving_pods(const schedule::DomainRule& domain_rule, const FitQuery* query) const {
  int count = 0;
  for (std::size_t participant = 0; participant < moving_pods_.size(); ++participant) {
    if (moving_pods_[participant] == 0 || !counts_participant(domain_rule, participant)) continue;
    count += domain_rule.effect == Effect::repels ? lost_pods_[participant] : 0;
    if (query == nullptr || reach_of_ordinals_[participant].empty()) {
      count += competitors_[participant];
      continue;
    }
    const schedule::Topology& topology = domain_rule.counts->topology();
    schedule::NodeSet elsewhere = topology.labelled();
    query->places.for_each([&](NodeId node) {
      if (elsewhere.contains(node)) topology.erase_members(topology.domain_of(node), elsewhere);
    });
    count +=
        competitors_on(participant, schedule::NodeSet(topology.labelled()) -= elsewhere, query->slot_class);
  }
  return count;
}

// How many nodes the moving pods could close to a pod of this class by the conflicts that its filters
// declare, with one more for the node that a drain in turn has cordoned. Each pod with a Conflict::same_node
// closes at most its own node. The result is empty if there is no bound, because a filter may read anything
// or one pod may close any node.
std::optional<int> StaticBounds::closable_nodes(std::size_t slot_class, Moment moment) const {
  const schedule::PodDependencies dependencies(loader_.cluster(), loader_.examples()[slot_class]);
  if (dependencies.reads_anything()) return std::nullopt;
  int count = layout_.scenario.disruption == Disruption::drain_in_turn && moment != Moment::end ? 1 : 0;
  if (!dependencies.can_conflict()) return count;
  std::vector<bool> blocks(moving_pods_.size());
  for (std::size_t other = 0; other < layout_.slot_classes.size(); ++other) {
    const schedule::Conflict conflict = dependencies.conflict_with(loader_.examples()[other]);
    if (conflict == schedule::Conflict::none) continue;
    if (conflict == schedule::Conflict::any_node && !share_ordinal(layout_, slot_class, other))
      return std::nullopt;
    blocks[layout_.slot_classes[other].participant] = true;
  }
  for (std::size_t participant = 0; participant < moving_pods_.size(); ++participant)
    count += blocks[participant] ? competitors_[participant] : 0;
  return count;
}

// Whether the rule may be left out of the proof, provided that each of its domains has room.
//
// Except for Moment::any, the claim is that the pod is placed. A spread rule with at least minDomains domains
// always admits its emptiest one, and whichever that is, it has room.
//
// For Moment::any, the claim is only that the pod does not preempt. If the rule admits a domain, that domain
// has room. If it admits none, preemption cannot help, because no pod that the rule counts has a low enough
// priority to be a victim. This also holds for anti-affinity whose key is on every node.
//
// A volume may tie the pod to a zone other than the admitted domain, so a pod with an unbound claim never
// qualifies.
bool StaticBounds::can_split_by(const FitQuery& query, const schedule::DomainRule& domain_rule) const {
  if (query.has_unbound_claim) return false;
  // An upgrade changes the domains, except that it opens no zone. It may close one for a while.
  if (upgrade_ &&
      (domain_rule.constraint == nullptr || domain_rule.constraint->topology_key != label::kZone ||
       domain_rule.constraint->min_domains > 1))
    return false;
  const schedule::DomainCounts& counts = *domain_rule.counts;
  const int domains = counts.topology().domains_among(schedule::NodeSet(counts.counted_nodes()) &=
                                                      counts.topology().labelled());
  if (layout_.may_add_nodes() && layout_.participants.size() > 1) {
    // A node that is added for another participant could form a new domain, which may have no room. That
    // cannot happen if the domains are zones and every zone is a domain already.
    if (domain_rule.constraint == nullptr || domain_rule.constraint->topology_key != label::kZone ||
        domains < std::ssize(layout_.baseline.zones())) {
      return false;
    }
  }
  if (query.moment != Moment::any)
    return domain_rule.effect == Effect::limits_skew && domains >= domain_rule.constraint->min_domains;
  const Pod& pod = loader_.cluster().pod(loader_.examples()[query.slot_class]);
  const bool covers_all =
      domain_rule.effect == Effect::limits_skew ||
      counts.topology().labelled().size() == std::ssize(layout_.baseline.snapshot().nodes);
  return domain_rule.effect != Effect::attracts && covers_all && !counts_below(domain_rule, pod.priority());
}

// Carries out the steps that static_bounds.h lists, and returns whether a node is sure to stay feasible. With
// `split_by`, that rule is left out, and each of its domains must keep a feasible node. For a pod with an
// unbound claim, each zone must. Every such group of nodes is tested against the whole load, which might all
// go there.
bool StaticBounds::has_room(const FitQuery& query, const schedule::DomainRule* split_by) const {
  schedule::NodeSet nodes = query.candidates;
  std::vector<DomainExclusions> exclusions = {{nullptr, query.closable_nodes}};
  for (const schedule::DomainRule& domain_rule : query.domain_rules) {
    if (&domain_rule == split_by) continue;
    const int pods_per_domain = narrow_by(domain_rule, nodes);
    if (pods_per_domain == 0) return false;
    exclusions.push_back(
        {&domain_rule.counts->topology(), counted_moving_pods(domain_rule, &query) / pods_per_domain});
  }
  std::map<std::size_t, std::vector<NodeId>> groups;
  const auto group_of = [&](NodeId node) -> std::size_t {
    if (split_by != nullptr) return split_by->counts->topology().domain_of(node);
    return query.has_unbound_claim ? layout_.zone_of(node, state_) : 0;
  };
  const Participant& participant = layout_.participants[layout_.slot_classes[query.slot_class].participant];
  // The pods of a steady participant are pending only after the disruption, when evicting victims cannot open
  // a lost or cordoned node. To rule out preemption, a group made only of such nodes therefore needs no room.
  const bool skips_disrupted_domains = query.moment == Moment::any && state_.epoch > 0 &&
                                       layout_.scenario.disruption != Disruption::rollout &&
                                       participant.spec.is_steady() && !exposure_.before_disruption;
  (split_by != nullptr ? split_by->counts->counted_nodes() : loader_.cluster().nodes().present())
      .for_each([&](NodeId node) {
        if (!skips_disrupted_domains || query.candidates.contains(node) ||
            !layout_.is_disrupted(node, state_))
          groups[group_of(node)];
      });
  nodes.for_each([&](NodeId node) {
    if (const auto group = groups.find(group_of(node)); group != groups.end()) group->second.push_back(node);
  });
  return !groups.empty() && absl::c_all_of(groups, [&](const auto& group) {
    return keeps_feasible_node(group.second, query.weights, exclusions);
  });
}

bool StaticBounds::has_unbound_claim(std::size_t slot_class) const {
  return absl::c_any_of(layout_.slot_classes[slot_class].claims,
                        [&](std::size_t claim) { return state_.volume_nodes[claim] == kNoNode; });
}

// Sets `unplaced_` to those competitors that can take room from the pod on the nodes of the query.
void StaticBounds::set_unplaced_load(const FitQuery& query, Rivals rivals) {
  // Evicted and lost pods terminate on nodes that the pod cannot use, unless it tolerates a drain.
  const bool meets_evicted_pods =
      layout_.scenario.disruption == Disruption::drain && query.candidates.intersects(layout_.scenario.nodes);
  for (std::size_t index = 0; index < competitors_.size(); ++index) {
    const Participant& participant = layout_.participants[index];
    int& count = unplaced_.entries[index].count = competitors_[index];
    if (query.moment == Moment::any && !meets_evicted_pods && !layout_.scenario.rolls(index) &&
        participant.never_scales_down)
      count = std::max(0, count - moving_pods_[index]);
    if (query.moment == Moment::hang && !meets_evicted_pods &&
        index == layout_.slot_classes[query.slot_class].participant)
      count = std::max(0, count - 1);
    if (count == 0) continue;
    const bool is_rival =
        priorities_[index] >= rivals.least_priority ||
        (rivals.with_budgets && !layout_.baseline.budgets_of(*participant.spec.group).empty());
    if (!is_rival || !possible_nodes(index).intersects(query.candidates)) count = 0;
    count = std::min(count, competitors_on(index, query.candidates, query.slot_class));
  }
}

// Whether it is proved that an existing node is feasible for a pending pod of the class at the moment. For
// Moment::any, it is only proved that such a pod never preempts. In each case, the moving pods that are no
// rivals are taken to use no resources. Needs count_competitors() for the same participant and moment.
bool StaticBounds::finds_room(std::size_t slot_class, Moment moment, Rivals rivals) {
  const PodId pod = loader_.examples()[slot_class];
  const std::size_t participant = layout_.slot_classes[slot_class].participant;
  const bool is_untied = has_unbound_claim(slot_class);
  const std::optional<int> closed_nodes = closable_nodes(slot_class, moment);
  if (!loader_.scheduler().would_try(pod) || !closed_nodes ||
      (is_untied && loader_.volume_topology().has_node_local_volumes()))
    return false;
  schedule::FilterChain& filters = loader_.scheduler().filters(pod);
  FitQuery query{slot_class,    moment,   filters.candidate_nodes(), filters.domain_rules(), {},
                 *closed_nodes, is_untied};
  // A pod that tolerates a lost node may be sent there, and would never start.
  if (layout_.scenario.disruption == Disruption::outage &&
      query.candidates.intersects(layout_.scenario.nodes))
    return false;
  // The unplaced load leaves out a DaemonSet's pods on other nodes, so there is no proof if a rule could
  // count those pods against this one.
  const auto sees_other_identities = [&](const schedule::DomainRule& domain_rule) {
    return counts_participant(domain_rule, participant) &&
           (domain_rule.effect != Effect::repels || query.candidates.find_first([&](NodeId node) {
             return domain_rule.counts->topology().shares_domain(node);
           }));
  };
  if (layout_.participants[participant].spec.group->is_daemon() &&
      absl::c_any_of(query.domain_rules, sees_other_identities))
    return false;
  // A pod that this one needs beside it must not be a victim, nor be among those that preemption takes away
  // for a trial.
  const std::int32_t ceiling = rivals.least_priority == Exposure::kNoPriority
                                   ? exposure_.highest
                                   : std::max(exposure_.highest, loader_.cluster().state(pod).priority);
  if (ceiling != Exposure::kNoPriority &&
      absl::c_any_of(query.domain_rules, [&](const schedule::DomainRule& domain_rule) {
        return domain_rule.effect == Effect::attracts && counts_below(domain_rule, ceiling);
      }))
    return false;
  set_unplaced_load(query, rivals);
  query.weights = unplaced_.weights(loader_.cluster(), pod, query.candidates);
  if (!upgrade_) return has_room_by_any_split(query);
  const auto stages =
      upgrade_->stages(query.candidates, query.weights, moment == Moment::end, [&](std::uint32_t slot) {
        const std::size_t owner = layout_.slot_class(slot).participant;
        return starts_as_in_input(owner) &&
               (reach_of_ordinals_[owner].empty() ||
                query.candidates.contains(layout_.initial_state.slots[slot].node));
      });
  return absl::c_all_of(stages, [&](const UpgradeBounds::Stage& stage) {
    query.candidates = stage.nodes;
    query.weights = stage.weights;
    query.closable_nodes = *closed_nodes + stage.unavailable;
    return has_room_by_any_split(query);
  });
}

bool StaticBounds::has_room_by_any_split(const FitQuery& query) const {
  return has_room(query, nullptr) ||
         absl::c_any_of(query.domain_rules, [&](const schedule::DomainRule& domain_rule) {
           return can_split_by(query, domain_rule) && has_room(query, &domain_rule);
         });
}

std::vector<std::size_t> StaticBounds::pending_slot_classes(std::size_t participant) const {
  const Participant& own = layout_.participants[participant];
  // A replacement slot is never filled if the identity's pod stays, or is succeeded by one of the new
  // revision.
  absl::flat_hash_set<std::uint32_t> unused;
  const bool succeeds =
      layout_.scenario.rolls(participant) && !exposure_.exposes(layout_.baseline, *own.spec.group);
  for (const PodIdentity& identity : own.identities) {
    if (identity.replacement &&
        identity.slots.count(succeeds ? layout_.initial_state : state_, &Slot::present) > 0)
      unused.insert(*identity.replacement);
  }
  std::vector<std::size_t> slot_classes = layout_.waiting_slot_classes(own);
  std::erase_if(slot_classes, [&](std::size_t slot_class) {
    return unused.contains(layout_.slot_classes[slot_class].slots.first);
  });
  return slot_classes;
}

bool StaticBounds::always_schedules(std::size_t participant, Moment moment, schedule::Preempt preempt) {
  count_competitors(participant, moment);
  const bool drops_old_pods =
      layout_.scenario.rolls(participant) && !layout_.participants[participant].has_identities();
  return absl::c_all_of(pending_slot_classes(participant), [&](std::size_t slot_class) {
    // A Deployment that rolls deletes its pending old pods first, so they need no room.
    if (drops_old_pods && layout_.slot_classes[slot_class].revision != Revision::next) return true;
    // A pod that may preempt does not stay pending for pods of a lower priority.
    const Pod& pod = loader_.cluster().pod(loader_.examples()[slot_class]);
    return finds_room(slot_class, moment, {}) ||
           (preempt == schedule::Preempt::yes && pod.priority() > lowest_priority_ &&
            pod.spec->may_preempt.value_or(true) && finds_room(slot_class, moment, {pod.priority()})) ||
           gets_new_node(slot_class, moment);
  });
}

bool StaticBounds::gets_new_node(std::size_t slot_class, Moment moment) {
  if (!layout_.may_add_nodes() || has_unbound_claim(slot_class)) return false;
  // The new node is tried while the moving pods are away, so none of them may reach it from another node.
  const std::optional<int> closed_nodes = closable_nodes(slot_class, moment);
  if (!closed_nodes) return false;
  for (std::size_t index = 0; index < competitors_.size(); ++index)
    unplaced_.entries[index].count = competitors_[index];
  // A pod that is evicted again and again may call for a node each time.
  const int moves = upgrade_ ? std::max(layout_.scenario.procedure->most_moves, 1) : 1;
  return is_sure_of_a_new_node(
      loader_, loader_.examples()[slot_class],
      {unplaced_, absl::c_accumulate(moving_pods_, std::int64_t{0}) * moves, *closed_nodes,
       [&](const schedule::DomainRule& domain_rule) { return counted_moving_pods(domain_rule); }});
}

// Among its candidates, kube-scheduler prefers a preemption that breaks no budget, and then the one whose
// most important victim has the lowest priority. On a node, it first puts back the pods that a budget
// protects, and then the others by falling priority. So if some node is sure to hold the pod beside all pods
// that have a budget or at least a certain priority, no budget is broken and every victim is below that
// priority.
std::optional<StaticBounds::Victims> StaticBounds::victims_of(std::size_t slot_class) {
  const PodId id = loader_.examples()[slot_class];
  const std::int32_t priority = loader_.cluster().state(id).priority;
  if (!loader_.cluster().pod(id).spec->may_preempt.value_or(true) || !loader_.scheduler().would_try(id) ||
      (priority <= lowest_priority_ && !loader_.cluster().has_bound_pod_below(priority)))
    return std::nullopt;
  count_competitors(layout_.slot_classes[slot_class].participant, Moment::any);
  if (finds_room(slot_class, Moment::any, {})) return std::nullopt;
  // On a larger cluster, it looks at more candidates only until it has one that breaks no budget.
  const bool compares_all = layout_.baseline.node_count() <= kPreemptionWindow && !layout_.may_gain_nodes();
  std::set<std::int32_t> levels = {priority};
  for (const std::int32_t level : priorities_) {
    if (compares_all && level > lowest_priority_ && level < priority) levels.insert(level);
  }
  for (const std::int32_t level : levels) {
    if (finds_room(slot_class, Moment::any, {level, true})) return Victims{level, false};
  }
  return Victims{priority, true};
}

}  // namespace kubestow::simulate
