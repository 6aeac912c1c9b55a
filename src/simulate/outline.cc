#include "simulate/outline.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include <map>

#include "schedule/filters/resources.h"
#include "schedule/spread_rules.h"

namespace kubestow::simulate {
namespace {

using Effect = schedule::Watch::Effect;

bool surges(const Part& part) { return part.set().update.max_surge.rounded_up(part.wanted()) > 0; }

Slot in_outline(const Cast& cast, std::uint32_t index) {
  const Slot& slot = cast.opening.slots[index];
  const Part& part = cast.part(index);
  const Event event = cast.situation.event;
  if (slot.phase == Phase::lost) return slot;
  if (!slot.running() || !part.keeps_surplus) return {};
  if (cast.situation.rolls(cast.role(index).part))
    return part.player.team->is_daemon() && surges(part) ? slot : Slot{};
  if (event == Event::upgrade) return cast.pods[index]->is_daemon() ? slot : Slot{};
  if (event == Event::nothing || !cast.is_hit(slot.node, cast.opening)) return slot;
  if (event == Event::drain) return cast.pods[index]->is_daemon() ? slot : Slot{};
  return {is_evicted_from_lost_node(*cast.pods[index]) ? Phase::lost : Phase::unready, Mark::none, slot.node};
}

double sum_of_dearest(std::vector<double> prices, int count) {
  const auto end = prices.begin() + std::min<std::ptrdiff_t>(count, std::ssize(prices));
  std::nth_element(prices.begin(), end, prices.end(), std::greater());
  return std::accumulate(prices.begin(), end, 0.0);
}

// So many of the topology's domains may be closed by pods that move. Null stands for single nodes.
struct Closures {
  const schedule::Topology* topology;
  int count;
};

bool outlasts(const std::vector<NodeId>& nodes, const Crowd::Prices& prices,
              const std::vector<Closures>& closures) {
  double left = 0;
  for (const NodeId node : nodes) left += prices.of_node[node];
  for (const auto& [topology, count] : closures) {
    if (count == 0) continue;
    std::vector<double> by_domain(topology != nullptr ? topology->domain_count() : prices.of_node.size());
    for (const NodeId node : nodes) {
      const std::size_t domain = topology != nullptr ? topology->domain_of(node) : index_of(node);
      if (domain != schedule::Topology::kNoDomain) by_domain[domain] += prices.of_node[node];
    }
    left -= sum_of_dearest(std::move(by_domain), count);
  }
  return !prices.affords(left);
}

// Takes out the nodes that the rule closes already. Returns how many more pods close a domain, or 0 if the
// rule may close them all.
int narrow_by(const schedule::Watch& watch, schedule::NodeSet& nodes) {
  const schedule::DomainCounts& counts = *watch.counts;
  const int limit = watch.effect == Effect::limits_skew ? watch.constraint->max_skew : 1;
  int fewest = watch.effect == Effect::attracts ? std::numeric_limits<int>::max() : limit;
  if (watch.effect != Effect::repels) nodes &= counts.topology().labelled();
  if (!counts.has_pods()) return watch.effect == Effect::attracts ? 0 : fewest;
  nodes.for_each([&](NodeId node) {
    if ((counts.at(node) < limit) == (watch.effect == Effect::attracts)) return nodes.erase(node);
    if (watch.effect != Effect::attracts) fewest = std::min(fewest, limit - counts.at(node));
  });
  return fewest;
}

}  // namespace

struct Outline::Attempt {
  std::size_t role;
  Moment moment;
  schedule::NodeSet open;
  std::vector<schedule::Watch> watches;
  Crowd::Prices prices;
  int node_blockers;
  bool floats;  // a volume will tie it to a zone that is not known
};

Outline::Outline(Stage& stage) : stage_(stage), cast_(stage.cast()), state_(cast_.opening) {
  const Event event = cast_.situation.event;
  for (std::uint32_t slot = 0; slot < state_.slots.size(); ++slot)
    state_.slots[slot] = in_outline(cast_, slot);
  state_.act = event == Event::nothing || event == Event::upgrade ? 0 : 1;
  stage.show(state_);
  for (const Part& part : cast_.parts) {
    const bool rolls = cast_.situation.rolls(movers_.size());
    movers_.push_back(headcount(cast_, part) - (rolls ? 0 : part.slots.count(state_, &Slot::running)));
    lingering_.push_back(event == Event::outage && !part.player.is_at_rest() ? movers_.back() : 0);
    crowd_.add(stage.cluster(), cast_, part, 0);
  }
}

// As one of the part's pods sees it. Before the end, each pod that moves may have a twin that is on its way
// out.
void Outline::set_crowd(std::size_t part, Moment moment) {
  for (std::size_t index = 0; index < movers_.size(); ++index)
    crowd_.groups[index].count = movers_[index] * (moment == Moment::any ? 2 : 1);
  const Part& own = cast_.parts[part];
  int& count = crowd_.groups[part].count;
  if (own.player.team->is_daemon()) {
    count = 0;
  } else if (moment == Moment::any || !cast_.situation.rolls(part) || own.seated()) {
    count = std::max(0, count - 1);
  } else {
    // With a pod pending, the Deployment shrinks as far as maxUnavailable lets it.
    const int after_event =
        own.wanted() - (deployment_limits(own.set().update, own.wanted()).unavailable > 0 ? 1 : 0);
    count = std::max(0, after_event);
  }
}

bool Outline::counts_part(const schedule::Watch& watch, std::size_t part) const {
  const SlotRange slots = cast_.parts[part].slots;
  if (slots.size() == 0) return false;
  for (std::size_t role = cast_.role_of[slots.first]; role <= cast_.role_of[slots.last - 1]; ++role) {
    if (watch.counts->counts(stage_.examples()[role])) return true;
  }
  return false;
}

bool Outline::counts_below(const schedule::Watch& watch, std::int32_t priority) const {
  const schedule::Cluster& cluster = stage_.cluster();
  for (std::size_t index = 0; index < cluster.pod_count(); ++index) {
    const auto pod = static_cast<PodId>(index);
    if (cluster.state(pod).priority < priority && watch.counts->counts(pod)) return true;
  }
  return false;
}

int Outline::blockers(const schedule::Watch& watch) const {
  int count = 0;
  for (std::size_t part = 0; part < movers_.size(); ++part) {
    if (movers_[part] > 0 && counts_part(watch, part))
      count += crowd_.groups[part].count + (watch.effect == Effect::repels ? lingering_[part] : 0);
  }
  return count;
}

// Pods that could each close a node by a port or a volume. Empty if one could close them all.
std::optional<int> Outline::node_blockers(std::size_t role) const {
  const schedule::Cluster& cluster = stage_.cluster();
  const PodId pod = stage_.examples()[role];
  const auto has_ports = [&](PodId each) { return !cluster.shape(each).ports.empty(); };
  const bool limited = absl::c_any_of(cast_.world.snapshot().nodes,
                                      [](const auto& node) { return !node->volume_limits.empty(); });
  const auto has_disks = [&](PodId each) {
    return !cluster.pod(each).spec->disks.empty() || (limited && !cluster.state(each).claims.empty());
  };
  for (const ClaimId claim : cluster.state(pod).claims) {
    const schedule::ClaimState& state = cluster.volumes()[claim];
    const bool exclusive = (state.claim.traits.access_modes & access::kReadWriteOncePod) != 0;
    if (exclusive && !cast_.parts[cast_.roles[role].part].seated()) return std::nullopt;
    if (state.waits_for_pod() && !cluster.volumes().volumes_for(claim).empty()) return std::nullopt;
  }
  int count = cast_.situation.event == Event::upgrade ? 1 : 0;
  if (!has_ports(pod) && !has_disks(pod)) return count;
  std::vector<bool> blocks(movers_.size());
  for (std::size_t other = 0; other < cast_.roles.size(); ++other) {
    const PodId rival = stage_.examples()[other];
    if ((has_ports(pod) && has_ports(rival)) || (has_disks(pod) && has_disks(rival)))
      blocks[cast_.roles[other].part] = true;
  }
  for (std::size_t part = 0; part < movers_.size(); ++part)
    count += blocks[part] ? crowd_.groups[part].count : 0;
  return count;
}

// A spread rule always admits its emptiest domain, so it is enough that each domain has room. That also rules
// out preemption where a rule admits none, since no pod that it counts can be a victim.
bool Outline::may_lead(const Attempt& attempt, const schedule::Watch& watch) const {
  if (attempt.floats) return false;
  const schedule::DomainCounts& counts = *watch.counts;
  const int domains = counts.topology().domains_among(schedule::NodeSet(counts.counted_nodes()) &=
                                                      counts.topology().labelled());
  if (cast_.may_grow() && cast_.parts.size() > 1) {
    // Another team may cause a node to be added, which could form a domain.
    if (watch.constraint == nullptr || watch.constraint->topology_key != label::kZone ||
        domains < std::ssize(cast_.world.zones())) {
      return false;
    }
  }
  if (attempt.moment == Moment::end)
    return watch.effect == Effect::limits_skew && domains >= watch.constraint->min_domains;
  const Pod& pod = stage_.cluster().pod(stage_.examples()[attempt.role]);
  const bool covers_all = watch.effect == Effect::limits_skew ||
                          counts.topology().labelled().size() == std::ssize(cast_.world.snapshot().nodes);
  return watch.effect != Effect::attracts && covers_all && !counts_below(watch, pod.priority());
}

bool Outline::has_room(const Attempt& attempt, const schedule::Watch* leader) const {
  schedule::NodeSet nodes = attempt.open;
  std::vector<Closures> closures = {{nullptr, attempt.node_blockers}};
  for (const schedule::Watch& watch : attempt.watches) {
    if (&watch == leader) continue;
    const int pods_per_domain = narrow_by(watch, nodes);
    if (pods_per_domain == 0) return false;
    closures.push_back({&watch.counts->topology(), blockers(watch) / pods_per_domain});
  }
  std::map<std::size_t, std::vector<NodeId>> groups;
  const auto group_of = [&](NodeId node) -> std::size_t {
    if (leader != nullptr) return leader->counts->topology().domain_of(node);
    return attempt.floats ? cast_.world.zone_of(node) : 0;
  };
  const Part& part = cast_.parts[cast_.roles[attempt.role].part];
  const bool spares_hit = attempt.moment == Moment::any && state_.act > 0 &&
                          cast_.situation.event != Event::rollout && part.player.is_at_rest();
  (leader != nullptr ? leader->counts->counted_nodes() : stage_.cluster().nodes().present())
      .for_each([&](NodeId node) {
        if (!spares_hit || attempt.open.contains(node) || !cast_.is_hit(node, state_)) groups[group_of(node)];
      });
  nodes.for_each([&](NodeId node) {
    if (const auto group = groups.find(group_of(node)); group != groups.end()) group->second.push_back(node);
  });
  return !groups.empty() && absl::c_all_of(groups, [&](const auto& group) {
    return outlasts(group.second, attempt.prices, closures);
  });
}

bool Outline::finds_room(std::size_t role, Moment moment) {
  const PodId pod = stage_.examples()[role];
  const std::size_t part = cast_.roles[role].part;
  const bool floats = absl::c_any_of(cast_.roles[role].claims,
                                     [&](std::size_t claim) { return state_.homes[claim] == kNowhere; });
  const std::optional<int> closed_nodes = node_blockers(role);
  if (!stage_.scheduler().would_try(pod) || !closed_nodes || (floats && stage_.homes().tie_to_nodes()))
    return false;
  schedule::FilterChain& filters = stage_.scheduler().filters(pod);
  Attempt attempt{role, moment, filters.open_nodes(), filters.watches(), {}, *closed_nodes, floats};
  // A pod that tolerates a lost node may be sent there.
  if (cast_.situation.event == Event::outage && attempt.open.intersects(cast_.situation.nodes)) return false;
  // The outline leaves out a DaemonSet's pods on other nodes.
  const auto sees_other_seats = [&](const schedule::Watch& watch) {
    return counts_part(watch, part) &&
           (watch.effect != Effect::repels || attempt.open.find_first([&](NodeId node) {
             return watch.counts->topology().shares_domain(node);
           }));
  };
  if (cast_.parts[part].player.team->is_daemon() && absl::c_any_of(attempt.watches, sees_other_seats))
    return false;
  attempt.prices = crowd_.prices(stage_.cluster(), pod, attempt.open);
  return has_room(attempt, nullptr) || absl::c_any_of(attempt.watches, [&](const schedule::Watch& watch) {
           return may_lead(attempt, watch) && has_room(attempt, &watch);
         });
}

bool Outline::always_lands(std::size_t part) {
  set_crowd(part, Moment::end);
  const Part& own = cast_.parts[part];
  absl::flat_hash_set<std::uint32_t> idle;
  for (const Seat& seat : own.seats) {
    if (seat.refill &&
        seat.slots.count(cast_.situation.rolls(part) ? cast_.opening : state_, &Slot::running) > 0)
      idle.insert(*seat.refill);
  }
  for (const std::size_t role : cast_.waiting_roles(own)) {
    // A Deployment deletes its pending old pods first, and a pod that stays needs no successor.
    const bool old = cast_.situation.rolls(part) && !own.seated() && cast_.roles[role].age != Age::next;
    if (!old && !idle.contains(cast_.roles[role].slots.first) && !finds_room(role, Moment::end) &&
        !gets_new_node(role))
      return false;
  }
  return true;
}

// The planner adds a node for a pod that fits one, whatever its neighbours are, and whose group is far from
// full.
bool Outline::gets_new_node(std::size_t role) {
  const World& world = cast_.world;
  const PodId pod = stage_.examples()[role];
  if (!cast_.situation.autoscale || !world.snapshot().subnets.empty() || !stage_.scheduler().would_try(pod) ||
      !stage_.cluster().state(pod).claims.empty() || stage_.cluster().pod(pod).is_daemon() ||
      cast_.situation.event == Event::upgrade) {
    return false;
  }
  capacity::Growth growth(stage_.scheduler(), world.catalog(), world.addresses());
  return absl::c_any_of(world.catalog().offer_ids(), [&](capacity::OfferId id) {
    const capacity::Offer& offer = world.catalog().offers[id];
    if (growth.headroom(offer.group) < 2 * absl::c_accumulate(movers_, 0) ||
        cast_.situation.zone == world.zone_index(offer.zone))
      return false;
    capacity::Growth trial = growth.branch();
    trial.add(id);
    const NodeId second = trial.add(id);
    schedule::FilterChain& filters = stage_.scheduler().filters(pod);
    const bool fits = !filters.refusal() && filters.check(second).empty() &&
                      filters.open_nodes().overlap(cast_.situation.nodes) == schedule::NodeSet::Overlap::none;
    return fits && absl::c_all_of(filters.watches(), [&](const schedule::Watch& watch) {
             return watch.effect == Effect::repels && !watch.counts->topology().shares_domain(second);
           });
  });
}

std::optional<std::int32_t> Outline::threat() {
  std::int32_t lowest = std::numeric_limits<std::int32_t>::max();
  for (const PodId pod : stage_.examples()) lowest = std::min(lowest, stage_.cluster().state(pod).priority);
  std::int32_t highest = lowest;
  bool may_preempt = false;
  for (std::size_t part = 0; part < movers_.size(); ++part) {
    for (const std::size_t role :
         movers_[part] > 0 ? cast_.waiting_roles(cast_.parts[part]) : std::vector<std::size_t>{}) {
      const Pod& pod = stage_.cluster().pod(stage_.examples()[role]);
      highest = std::max(highest, pod.priority());
      if (may_preempt || !pod.spec->may_preempt.value_or(true)) continue;
      if (pod.priority() == lowest && !stage_.cluster().has_bound_pod_below(lowest)) continue;
      set_crowd(part, Moment::any);
      may_preempt = !finds_room(role, Moment::any);
    }
  }
  return may_preempt ? std::optional(highest) : std::nullopt;
}

// No more pods of the role than this can all be placed. Empty if there is no telling.
std::optional<int> Outline::most_placed(std::size_t role) {
  const PodId pod = stage_.examples()[role];
  if (!stage_.scheduler().would_try(pod)) return std::nullopt;
  schedule::FilterChain& filters = stage_.scheduler().filters(pod);
  schedule::NodeSet nodes = filters.open_nodes();
  const std::vector<schedule::Watch> watches = filters.watches();
  // A domain that can take no pod holds a spread rule's minimum at 0. The last pod to be made sees that, for
  // by then the pods before it are all terminating.
  const auto is_held_down = [&](const schedule::Watch& watch) {
    if (cast_.situation.event == Event::rollout || !watch.counts->counts(pod)) return false;
    for (std::size_t part = 0; part < movers_.size(); ++part) {
      if (part != cast_.roles[role].part && counts_part(watch, part)) return false;
    }
    schedule::NodeSet closed = watch.counts->counted_nodes();
    nodes.for_each([&](NodeId node) {
      if (closed.contains(node))
        watch.counts->topology().erase_members(watch.counts->topology().domain_of(node), closed);
    });
    return closed.find_first([&](NodeId node) { return watch.counts->at(node) == 0; }).has_value();
  };
  schedule::NodeSet for_the_last = nodes;
  for (const schedule::Watch& watch : watches) {
    if (watch.effect == Effect::limits_skew && is_held_down(watch)) narrow_by(watch, for_the_last);
  }
  for (const schedule::Watch& watch : watches) {
    if (watch.effect == Effect::repels) narrow_by(watch, nodes);
  }
  if (!for_the_last.intersects(nodes)) return 0;
  std::int64_t most = 0;
  nodes.for_each([&](NodeId node) {
    most += schedule::copies_that_fit(stage_.cluster(), pod, node,
                                      stage_.cluster().shape(pod).ports.empty() ? 1 << 20 : 1);
  });
  for (const schedule::Watch& watch : watches) {
    const schedule::Topology& topology = watch.counts->topology();
    if (watch.effect == Effect::repels && watch.counts->counts(pod) &&
        nodes.overlap(topology.labelled()) == schedule::NodeSet::Overlap::all)
      most = std::min<std::int64_t>(most, topology.domains_among(nodes));
  }
  return static_cast<int>(std::min<std::int64_t>(most, 1 << 30));
}

bool Outline::never_lands(std::size_t part) {
  const Part& own = cast_.parts[part];
  const bool rolls = cast_.situation.rolls(part);
  const bool grows = cast_.may_grow() && !own.player.team->is_daemon();
  // Pods that are placed before the event, or that a drain leaves where they are, need no room after it.
  if (grows ||
      (!rolls && (cast_.situation.event != Event::outage || !own.player.is_at_rest() || own.seated())))
    return false;
  return absl::c_any_of(cast_.waiting_roles(own), [&](std::size_t role) {
    if ((cast_.roles[role].age == Age::next) != rolls) return false;
    if (!rolls && cast_.roles[role].slots.size() < movers_[part]) return false;
    const int needed = own.seated() ? 1 : rolls ? own.wanted() : movers_[part];
    return most_placed(role).value_or(needed) < needed;
  });
}

}  // namespace kubestow::simulate
