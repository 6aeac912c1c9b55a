#include "simulate/growth_bounds.h"

#include <absl/algorithm/container.h>

#include <set>

#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

using Effect = schedule::DomainRule::Effect;

// The two proofs of growth_bounds.h, for one pod.
class GrowthProver {
 public:
  GrowthProver(StateLoader& loader, PodId pod, const Competition& competition)
      : loader_(loader),
        layout_(loader.layout()),
        catalog_(layout_.baseline.catalog()),
        pod_(pod),
        competition_(competition),
        fork_(loader.branch()),
        zones_left_(layout_.baseline.zones().size() - (layout_.scenario.zone ? 1 : 0)) {
    for (const schedule::DomainRule& domain_rule : filters().domain_rules()) {
      if (!spreads_zones(domain_rule)) continue;
      ++zone_rules_;
      // A lost zone that is still a domain would be the emptiest.
      has_closed_zone_ |=
          std::cmp_greater(domain_rule.constraint->min_domains, zones_left_) ||
          (layout_.scenario.zone && domain_rule.counts->counted_nodes().intersects(layout_.scenario.nodes));
    }
  }

  bool has_group_that_never_fills() {
    if (zone_rules_ > 1 || has_closed_zone_) return false;
    std::set<std::string_view> zones;
    return absl::c_any_of(layout_.baseline.shortlist(), [&](capacity::OfferingId id) {
      const capacity::Offering& offering = catalog_.offerings[id];
      if (is_lost(offering) || zones.contains(offering.zone) ||
          fork_.headroom(id) / 2 < competition_.moving_pods ||
          fork_.sure_headroom(id) / 2 < competition_.moving_pods)
        return false;
      capacity::ClusterFork trial = fork_.branch();
      if (!add_if_suitable(trial, id)) return false;
      zones.insert(offering.zone);
      return zone_rules_ == 0 || zones.size() == zones_left_;
    });
  }

  bool has_room_in_full_group(capacity::GroupId group) {
    // Nodes that are added before an outage may be lost with it.
    const bool may_waste_headroom = layout_.scenario.zone && absl::c_any_of(layout_.scenario.participants,
                                                                            [](const ParticipantSpec& spec) {
                                                                              return !spec.is_steady();
                                                                            });
    if (zone_rules_ > 0 || may_waste_headroom ||
        (layout_.scenario.procedure && layout_.scenario.procedure->plans_replacements) ||
        catalog_.groups[group].is_karpenters)
      return false;
    capacity::ClusterFork trial = fork_.branch();
    schedule::NodeSet nodes;
    for (const capacity::OfferingId id : catalog_.offering_ids()) {
      if (catalog_.offerings[id].group != group || is_lost(catalog_.offerings[id])) continue;
      // Other groups could use up a limit that they share with this one.
      const auto counts_it = [&](const capacity::CapacityLimit& limit) { return limit.of_offering[id] > 0; };
      const std::optional<NodeId> node =
          absl::c_any_of(catalog_.limits, counts_it) ? std::nullopt : add_if_suitable(trial, id);
      if (!node) return false;
      nodes.insert(*node);
    }
    if (nodes.empty()) return false;
    std::int64_t open_nodes = fork_.headroom(group) - competition_.closable_nodes;
    for (const schedule::DomainRule& domain_rule : filters().domain_rules())
      open_nodes -= competition_.counted_by(domain_rule);
    const UnplacedLoad::Weights weights = competition_.load.weights(loader_.cluster(), pod_, nodes);
    double lightest = std::numeric_limits<double>::max();
    nodes.for_each([&](NodeId node) { lightest = std::min(lightest, weights.to_fill[node]); });
    return !weights.can_fill(lightest * static_cast<double>(open_nodes));
  }

 private:
  schedule::FilterChain& filters() { return loader_.scheduler().filters(pod_); }
  static bool spreads_zones(const schedule::DomainRule& domain_rule) {
    return domain_rule.effect == Effect::limits_skew && domain_rule.constraint->topology_key == label::kZone;
  }
  [[nodiscard]] bool is_lost(const capacity::Offering& offering) const {
    return layout_.scenario.zone == layout_.baseline.zone_index(offering.zone);
  }

  // Adds nodes of the offering to the trial, and returns one of them if the offering suits the pod.
  std::optional<NodeId> add_if_suitable(capacity::ClusterFork& trial, capacity::OfferingId id) {
    if (!catalog_.groups[catalog_.offerings[id].group].launches_for(*loader_.cluster().pod(pod_).spec))
      return std::nullopt;
    // Two nodes are added, to reveal a domain that the new nodes would share with each other.
    trial.add(id);
    const NodeId node = trial.add(id);
    const auto admits = [&](const schedule::DomainRule& domain_rule) {
      const schedule::Topology& topology = domain_rule.counts->topology();
      if (domain_rule.effect == Effect::attracts ||
          (domain_rule.effect == Effect::limits_skew && !topology.labelled().contains(node)))
        return false;
      return spreads_zones(domain_rule) ||
             (!topology.shares_domain(node) && domain_rule.counts->at(node) == 0);
    };
    const bool suits = !filters().prefilter_reason() && filters().candidate_nodes().contains(node) &&
                       absl::c_all_of(filters().domain_rules(), admits);
    return suits ? std::optional(node) : std::nullopt;
  }

  StateLoader& loader_;
  const StateLayout& layout_;
  const capacity::Catalog& catalog_;
  PodId pod_;
  const Competition& competition_;
  capacity::ClusterFork fork_;
  std::size_t zones_left_;
  int zone_rules_ = 0;
  bool has_closed_zone_ = false;
};

}  // namespace

bool is_sure_of_a_new_node(StateLoader& loader, PodId pod, const Competition& competition) {
  const StateLayout& layout = loader.layout();
  if (!layout.baseline.snapshot().subnets.empty() || !loader.scheduler().would_try(pod) ||
      loader.cluster().pod(pod).is_daemon())
    return false;
  // A pod that tolerates a lost node may be sent there, and would never start.
  if (layout.scenario.disruption == Disruption::outage &&
      loader.scheduler().filters(pod).candidate_nodes().intersects(layout.scenario.nodes))
    return false;
  GrowthProver prover(loader, pod, competition);
  return prover.has_group_that_never_fills() ||
         absl::c_any_of(layout.baseline.catalog().group_ids(),
                        [&](capacity::GroupId group) { return prover.has_room_in_full_group(group); });
}

}  // namespace kubestow::simulate
