#include "simulate/static_bounds.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include <map>

#include "capacity/shortlist.h"
#include "schedule/dependencies.h"
#include "schedule/filters/resources.h"
#include "schedule/spread_rules.h"

namespace kubestow::simulate {
namespace {

using Effect = schedule::DomainRule::Effect;

bool surges(const Participant& participant) {
  return participant.set().update.max_surge.rounded_up(participant.wanted()) > 0;
}

// What the slot holds in StaticBounds::state(): its pod if that is fixed, and nothing if the pod is a moving
// one.
//
// A running pod is fixed unless a scale-down might pick it, a rollout replaces it, or a drain evicts it.
// Drains leave DaemonSet pods alone. The old pod of a DaemonSet that surges counts as fixed, because its
// successor must fit beside it. A pod on a lost node stays there for good, either terminating or unready.
Slot in_every_run(const StateLayout& layout, std::uint32_t index) {
  const Slot& slot = layout.initial_state.slots[index];
  const Participant& participant = layout.participant(index);
  const Disruption disruption = layout.scenario.disruption;
  if (slot.phase == Phase::lost) return slot;
  if (!slot.running() || !participant.never_scales_down) return {};
  if (layout.scenario.rolls(layout.slot_class(index).participant))
    return participant.spec.group->is_daemon() && surges(participant) ? slot : Slot{};
  if (disruption == Disruption::upgrade) return layout.pods[index]->is_daemon() ? slot : Slot{};
  if (disruption == Disruption::none || !layout.is_disrupted(slot.node, layout.initial_state)) return slot;
  if (disruption == Disruption::drain) return layout.pods[index]->is_daemon() ? slot : Slot{};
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

// Keeps only the nodes that the rule is sure to admit beside the fixed pods. Returns the fewest further pods
// that could close one of the remaining domains, or 0 if no domain is sure to be admitted.
// - A spread rule admits a domain with fewer than maxSkew pods, even if the emptiest domain has none.
// - Anti-affinity admits a domain without a counted pod, and one such pod closes it.
// - Affinity admits a domain with a counted fixed pod, and no number of further pods closes it.
int narrow_by(const schedule::DomainRule& domain_rule, schedule::NodeSet& nodes) {
  const schedule::DomainCounts& counts = *domain_rule.counts;
  const int limit = domain_rule.effect == Effect::limits_skew ? domain_rule.constraint->max_skew : 1;
  int fewest = domain_rule.effect == Effect::attracts ? std::numeric_limits<int>::max() : limit;
  if (domain_rule.effect != Effect::repels) nodes &= counts.topology().labelled();
  if (!counts.has_pods()) return domain_rule.effect == Effect::attracts ? 0 : fewest;
  nodes.for_each([&](NodeId node) {
    if ((counts.at(node) < limit) == (domain_rule.effect == Effect::attracts)) return nodes.erase(node);
    if (domain_rule.effect != Effect::attracts) fewest = std::min(fewest, limit - counts.at(node));
  });
  return fewest;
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
  int closable_nodes;      // how many single nodes may be closed to the pod
  bool has_unbound_claim;  // whether a volume will tie the pod to a zone that is not known
};

StaticBounds::StaticBounds(StateLoader& loader)
    : loader_(loader), layout_(loader.layout()), state_(layout_.initial_state) {
  const Disruption disruption = layout_.scenario.disruption;
  for (std::uint32_t slot = 0; slot < state_.slots.size(); ++slot)
    state_.slots[slot] = in_every_run(layout_, slot);
  state_.epoch = disruption == Disruption::none || disruption == Disruption::upgrade ? 0 : 1;
  loader.load(state_);
  for (const Participant& participant : layout_.participants) {
    const bool rolls = layout_.scenario.rolls(moving_pods_.size());
    moving_pods_.push_back(peak_replicas(layout_, participant) -
                           (rolls ? 0 : participant.slots.count(state_, &Slot::running)));
    lost_pods_.push_back(
        disruption == Disruption::outage && !participant.spec.is_steady() ? moving_pods_.back() : 0);
    unplaced_.add(loader.cluster(), layout_, participant, 0);
  }
}

// Sets `unplaced_` to the moving pods that compete with one pending pod of the participant, which is not
// counted itself. Before the end, each moving pod counts twice, because a terminating pod may still hold
// resources beside its replacement.
void StaticBounds::set_unplaced_load(std::size_t participant, Moment moment) {
  for (std::size_t index = 0; index < moving_pods_.size(); ++index)
    unplaced_.entries[index].count = moving_pods_[index] * (moment == Moment::any ? 2 : 1);
  const Participant& own = layout_.participants[participant];
  int& count = unplaced_.entries[participant].count;
  if (own.spec.group->is_daemon()) {
    // A DaemonSet's other pods are on other nodes.
    count = 0;
  } else if (moment == Moment::any || !layout_.scenario.rolls(participant) || own.has_identities()) {
    count = std::max(0, count - 1);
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

bool StaticBounds::counts_below(const schedule::DomainRule& domain_rule, std::int32_t priority) const {
  const schedule::Cluster& cluster = loader_.cluster();
  for (std::size_t index = 0; index < cluster.pod_count(); ++index) {
    const auto pod = static_cast<PodId>(index);
    if (cluster.state(pod).priority < priority && domain_rule.counts->counts(pod)) return true;
  }
  return false;
}

// An upper bound on the moving pods that the rule counts. Pods that are stranded on a lost node are
// terminating, so they count for anti-affinity but not for spread. Needs set_unplaced_load().
int StaticBounds::counted_moving_pods(const schedule::DomainRule& domain_rule) const {
  int count = 0;
  for (std::size_t participant = 0; participant < moving_pods_.size(); ++participant) {
    if (moving_pods_[participant] > 0 && counts_participant(domain_rule, participant))
      count += unplaced_.entries[participant].count +
               (domain_rule.effect == Effect::repels ? lost_pods_[participant] : 0);
  }
  return count;
}

// How many nodes the moving pods could close to a pod of this class by the conflicts that its filters
// declare, with one more for the node that an upgrade has cordoned. Each pod with a Conflict::same_node
// closes at most its own node. The result is empty if there is no bound, because a filter may read anything
// or one pod may close any node.
std::optional<int> StaticBounds::closable_nodes(std::size_t slot_class) const {
  const schedule::PodDependencies dependencies(loader_.cluster(), loader_.examples()[slot_class]);
  if (dependencies.reads_anything()) return std::nullopt;
  int count = layout_.scenario.disruption == Disruption::upgrade ? 1 : 0;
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
    count += blocks[participant] ? unplaced_.entries[participant].count : 0;
  return count;
}

// Whether the rule may be left out of the proof, provided that each of its domains has room.
//
// For Moment::end, the claim is that the pod is placed. A spread rule with at least minDomains domains always
// admits its emptiest one, and whichever that is, it has room.
//
// For Moment::any, the claim is only that the pod does not preempt. If the rule admits a domain, that domain
// has room. If it admits none, preemption cannot help, because no pod that the rule counts has a low enough
// priority to be a victim. This also holds for anti-affinity whose key is on every node.
//
// A volume may tie the pod to a zone other than the admitted domain, so a pod with an unbound claim never
// qualifies.
bool StaticBounds::can_split_by(const FitQuery& query, const schedule::DomainRule& domain_rule) const {
  if (query.has_unbound_claim) return false;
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
  if (query.moment == Moment::end)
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
        {&domain_rule.counts->topology(), counted_moving_pods(domain_rule) / pods_per_domain});
  }
  std::map<std::size_t, std::vector<NodeId>> groups;
  const auto group_of = [&](NodeId node) -> std::size_t {
    if (split_by != nullptr) return split_by->counts->topology().domain_of(node);
    return query.has_unbound_claim ? layout_.baseline.zone_of(node) : 0;
  };
  const Participant& participant = layout_.participants[layout_.slot_classes[query.slot_class].participant];
  // The pods of a steady participant are pending only after the disruption, when evicting victims cannot open
  // a lost or cordoned node. To rule out preemption, a group made only of such nodes therefore needs no room.
  const bool skips_disrupted_domains = query.moment == Moment::any && state_.epoch > 0 &&
                                       layout_.scenario.disruption != Disruption::rollout &&
                                       participant.spec.is_steady();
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

// For Moment::end, whether it is proved that an existing node is feasible for a pending pod of the class in
// every end state. For Moment::any, whether it is proved that such a pod never preempts. Needs
// set_unplaced_load() for the same participant and moment.
bool StaticBounds::finds_room(std::size_t slot_class, Moment moment) {
  const PodId pod = loader_.examples()[slot_class];
  const std::size_t participant = layout_.slot_classes[slot_class].participant;
  const bool has_unbound_claim =
      absl::c_any_of(layout_.slot_classes[slot_class].claims,
                     [&](std::size_t claim) { return state_.volume_nodes[claim] == kNoNode; });
  const std::optional<int> closed_nodes = closable_nodes(slot_class);
  if (!loader_.scheduler().would_try(pod) || !closed_nodes ||
      (has_unbound_claim && loader_.volume_topology().has_node_local_volumes()))
    return false;
  schedule::FilterChain& filters = loader_.scheduler().filters(pod);
  FitQuery query{slot_class, moment,        filters.candidate_nodes(), filters.domain_rules(),
                 {},         *closed_nodes, has_unbound_claim};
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
  query.weights = unplaced_.weights(loader_.cluster(), pod, query.candidates);
  return has_room(query, nullptr) ||
         absl::c_any_of(query.domain_rules, [&](const schedule::DomainRule& domain_rule) {
           return can_split_by(query, domain_rule) && has_room(query, &domain_rule);
         });
}

bool StaticBounds::always_schedules(std::size_t participant) {
  set_unplaced_load(participant, Moment::end);
  const Participant& own = layout_.participants[participant];
  // The replacement slots that are never filled: the identity has a running pod, which either stays or is
  // succeeded by a pod of the new revision.
  absl::flat_hash_set<std::uint32_t> unused_replacements;
  for (const PodIdentity& identity : own.identities) {
    if (identity.replacement &&
        identity.slots.count(layout_.scenario.rolls(participant) ? layout_.initial_state : state_,
                             &Slot::running) > 0)
      unused_replacements.insert(*identity.replacement);
  }
  for (const std::size_t slot_class : layout_.waiting_slot_classes(own)) {
    // A Deployment that rolls deletes its pending old pods first, so they need no room.
    const bool old = layout_.scenario.rolls(participant) && !own.has_identities() &&
                     layout_.slot_classes[slot_class].revision != Revision::next;
    if (!old && !unused_replacements.contains(layout_.slot_classes[slot_class].slots.first) &&
        !finds_room(slot_class, Moment::end) && !gets_new_node(slot_class))
      return false;
  }
  return true;
}

// Whether the autoscaler is sure to add a node for a pending pod of the class. This relies on the planner
// adding a node for any pod that fits a new one, as long as the node group can grow.
//
// Some offering outside the lost zone must fit the pod wherever the moving pods are, so the pod's only domain
// rules may be anti-affinities for which each new node is a domain of its own. The offering's group must be
// far from full, with headroom for two nodes for each moving pod. Subnets and volumes could stand in the way,
// and so rule the proof out.
bool StaticBounds::gets_new_node(std::size_t slot_class) {
  const Baseline& baseline = layout_.baseline;
  const PodId pod = loader_.examples()[slot_class];
  if (!layout_.scenario.autoscale || !baseline.snapshot().subnets.empty() ||
      !loader_.scheduler().would_try(pod) || !loader_.cluster().state(pod).claims.empty() ||
      loader_.cluster().pod(pod).is_daemon() || layout_.scenario.disruption == Disruption::upgrade) {
    return false;
  }
  // The new node is tried while the moving pods are away, so none of them may reach it from another node.
  if (!closable_nodes(slot_class)) return false;
  capacity::ClusterFork fork(loader_.scheduler(), baseline.catalog(), baseline.addresses());
  return absl::c_any_of(capacity::shortlist(fork, {&pod, 1}), [&](capacity::OfferingId id) {
    const capacity::Offering& offering = baseline.catalog().offerings[id];
    if (fork.sure_headroom(id) < 2 * absl::c_accumulate(moving_pods_, 0) ||
        !baseline.catalog().groups[offering.group].launches_for(*loader_.cluster().pod(pod).spec) ||
        layout_.scenario.zone == baseline.zone_index(offering.zone))
      return false;
    capacity::ClusterFork trial = fork.branch();
    // Two nodes are added, to reveal a domain that the new nodes would share with each other.
    trial.add(id);
    const NodeId second = trial.add(id);
    schedule::FilterChain& filters = loader_.scheduler().filters(pod);
    const bool fits =
        !filters.prefilter_reason() && filters.check(second).empty() &&
        filters.candidate_nodes().overlap(layout_.scenario.nodes) == schedule::NodeSet::Overlap::none;
    return fits && absl::c_all_of(filters.domain_rules(), [&](const schedule::DomainRule& domain_rule) {
             return domain_rule.effect == Effect::repels &&
                    !domain_rule.counts->topology().shares_domain(second);
           });
  });
}

std::optional<std::int32_t> StaticBounds::max_preemptor_priority() {
  std::int32_t lowest = std::numeric_limits<std::int32_t>::max();
  for (const PodId pod : loader_.examples()) lowest = std::min(lowest, loader_.cluster().state(pod).priority);
  std::int32_t highest = lowest;
  bool may_preempt = false;
  for (std::size_t participant = 0; participant < moving_pods_.size(); ++participant) {
    for (const std::size_t slot_class : moving_pods_[participant] > 0
                                            ? layout_.waiting_slot_classes(layout_.participants[participant])
                                            : std::vector<std::size_t>{}) {
      const Pod& pod = loader_.cluster().pod(loader_.examples()[slot_class]);
      highest = std::max(highest, pod.priority());
      if (may_preempt || !pod.spec->may_preempt.value_or(true)) continue;
      // A pod has no victim if no pod, simulated or not, has a lower priority.
      if (pod.priority() == lowest && !loader_.cluster().has_bound_pod_below(lowest)) continue;
      set_unplaced_load(participant, Moment::any);
      may_preempt = !finds_room(slot_class, Moment::any);
    }
  }
  return may_preempt ? std::optional(highest) : std::nullopt;
}

// Returns a number such that, if more pods of the class are needed, they cannot all be placed. The result is
// empty if the scheduler would not try the pod.
//
// The number is the sum of the copies that fit on each node beside the fixed pods, and at most one for each
// domain if the pods repel each other. Moving pods could only lower it. Affinity and spread, which moving
// pods could help to satisfy, are ignored, except that the result is 0 if a spread rule is sure to leave the
// last pod without a node.
std::optional<int> StaticBounds::most_placed(std::size_t slot_class) {
  const PodId pod = loader_.examples()[slot_class];
  if (!loader_.scheduler().would_try(pod)) return std::nullopt;
  schedule::FilterChain& filters = loader_.scheduler().filters(pod);
  schedule::NodeSet nodes = filters.candidate_nodes();
  const std::vector<schedule::DomainRule> domain_rules = filters.domain_rules();
  // Whether the spread rule's minimum is held at 0 by an empty domain that can take no pod, so that every
  // domain with maxSkew fixed pods is closed. Lost pods count in their domain until they are evicted, but by
  // the time the last replacement is created they are all terminating, so that pod does see the minimum of 0.
  const auto minimum_stays_zero = [&](const schedule::DomainRule& domain_rule) {
    if (layout_.scenario.disruption == Disruption::rollout || !domain_rule.counts->counts(pod)) return false;
    for (std::size_t participant = 0; participant < moving_pods_.size(); ++participant) {
      if (participant != layout_.slot_classes[slot_class].participant &&
          counts_participant(domain_rule, participant))
        return false;
    }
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
  const schedule::OnePerNodeKeys keys = schedule::one_per_node_keys(loader_.cluster(), pod);
  nodes.for_each([&](NodeId node) {
    most += schedule::copies_that_fit(loader_.cluster(), pod, node,
                                      schedule::max_copies_on(loader_.cluster().nodes()[node], keys));
  });
  for (const schedule::DomainRule& domain_rule : domain_rules) {
    const schedule::Topology& topology = domain_rule.counts->topology();
    if (domain_rule.effect == Effect::repels && domain_rule.counts->counts(pod) &&
        nodes.overlap(topology.labelled()) == schedule::NodeSet::Overlap::all)
      most = std::min<std::int64_t>(most, topology.domains_among(nodes));
  }
  return static_cast<int>(std::min<std::int64_t>(most, 1 << 30));
}

bool StaticBounds::never_schedules(std::size_t participant) {
  const Participant& own = layout_.participants[participant];
  const bool rolls = layout_.scenario.rolls(participant);
  const bool grows = layout_.may_add_nodes() && !own.spec.group->is_daemon();
  // Counting proves nothing if nodes can be added. Nor does it for pods that may be placed before the
  // disruption, or that a drain may leave where they are, since those need no room afterwards.
  if (grows || (!rolls && (layout_.scenario.disruption != Disruption::outage || !own.spec.is_steady() ||
                           own.has_identities())))
    return false;
  return absl::c_any_of(layout_.waiting_slot_classes(own), [&](std::size_t slot_class) {
    if ((layout_.slot_classes[slot_class].revision == Revision::next) != rolls) return false;
    // The bound is for one slot class, so that class must be able to supply all the replacements.
    if (!rolls && layout_.slot_classes[slot_class].slots.size() < moving_pods_[participant]) return false;
    const int needed = own.has_identities() ? 1 : rolls ? own.wanted() : moving_pods_[participant];
    return most_placed(slot_class).value_or(needed) < needed;
  });
}

}  // namespace kubestow::simulate
