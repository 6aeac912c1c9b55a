#include "simulate/upgrades/procedure.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "machines/platforms.h"

namespace kubestow::simulate {
namespace {

std::optional<UpgradeStrategy> strategy_of(const Node& node) {
  if (machines::is_karpenter_node(node)) return UpgradeStrategy::karpenter;
  if (node.labels.contains("eks.amazonaws.com/nodegroup")) return UpgradeStrategy::eks;
  if (machines::is_gke_node(node)) return UpgradeStrategy::gke;
  if (machines::is_aks_node(node)) return UpgradeStrategy::aks;
  return std::nullopt;
}

}  // namespace

void Procedure::set_limits(const UpgradeSettings& settings, int default_surge, int default_unavailable) {
  max_surge = settings.max_surge ? settings.max_surge->rounded_up(size()) : default_surge;
  max_unavailable = std::min(
      settings.max_unavailable ? settings.max_unavailable->rounded_up(size()) : default_unavailable, size());
  if (max_surge + max_unavailable == 0)
    throw InputError(fmt::format(
        "{} could replace no node of {} with a surge of 0 and none unavailable; give --max-unavailable 1",
        provider, group.name));
}

void Procedure::find_replacements() {
  const capacity::Catalog& catalog = baseline_.catalog();
  for (const NodeId id : group.nodes) {
    const Node& node = baseline_.node(id);
    const std::optional<capacity::GroupId> its_group = catalog.group_of(node);
    const std::optional<network::SubnetIndex> subnet = baseline_.addresses().network(index_of(id)).own_subnet;
    std::optional<std::tuple<bool, bool, bool, bool, capacity::Cost, capacity::OfferingId>> best;
    for (const capacity::OfferingId each : catalog.offering_ids()) {
      const capacity::Offering& offering = catalog.offerings[each];
      if (offering.group != its_group || offering.zone != node.zone()) continue;
      const Node& other = offering.prototype;
      const auto is_smaller_in = [&](const char* resource) {
        return other.allocatable.value_or(resource) < node.allocatable.value_or(resource);
      };
      const std::tuple rank(
          machines::capacity_type_of(other) != machines::capacity_type_of(node),
          other.labels.value_or(label::kInstanceType) != node.labels.value_or(label::kInstanceType),
          is_smaller_in("cpu") || is_smaller_in("memory"), offering.network->own_subnet != subnet,
          offering.cost, each);
      best = std::min(rank, best.value_or(rank));
    }
    if (!best)
      throw InputError(
          node.source,
          fmt::format("the input does not say which node would replace {}{}; give its group a NodeGroup, or "
                      "use --strategy in-place",
                      node.name, node.zone().empty() ? "" : " in " + node.zone()));
    replacements[id] = std::get<capacity::OfferingId>(*best);
  }
}

void Procedure::reimage_if_alike() {
  reimages = !baseline_.snapshot().new_instance_types.contains(group.name);
}

std::map<std::size_t, capacity::OfferingId> Procedure::offerings_by_zone() const {
  std::map<std::size_t, capacity::OfferingId> by_zone;
  for (const auto& [node, offering] : replacements) by_zone.try_emplace(baseline_.zone_of(node), offering);
  return by_zone;
}

Procedure::Surge Procedure::try_surge(const std::vector<capacity::OfferingId>& offerings) {
  network::AddressLedger ledger = baseline_.addresses();
  Surge surge;
  for (const capacity::OfferingId id : offerings) {
    const std::shared_ptr<const network::NodeNetwork>& network = baseline_.catalog().offerings[id].network;
    for (const auto& [subnet, needed] : network->needed_to_boot()) {
      if (ledger.available(subnet) < needed)
        surge.shortage = fmt::format(
            "{} cannot create a surge node, which needs {} of subnet {}, where {} left", provider,
            needed == 1 ? "1 address" : fmt::format("{} addresses", needed),
            baseline_.snapshot().subnets[subnet].name,
            ledger.available(subnet) == 1 ? "1 is" : fmt::format("{} are", ledger.available(subnet)));
    }
    if (!surge.shortage.empty()) break;
    ledger.add_node(network);
    ++surge.nodes;
  }
  int most_pods = 0;
  for (const NodeId node : group.nodes) most_pods = std::max(most_pods, baseline_.addresses_of(node).in_use);
  for (std::size_t node = baseline_.node_count(); node < ledger.node_count(); ++node) {
    for (int pod = 0; pod < most_pods; ++pod)
      may_run_short_of_addresses |=
          ledger.start_pod(node, network::AddressNeed::from_pool) == network::Shortage::in_subnet;
  }
  return surge;
}

std::vector<NodeId> Procedure::nodes_in(const State& state, std::initializer_list<NodePhase> phases) {
  std::vector<NodeId> nodes;
  for (std::size_t index = 0; index < state.node_phases.size(); ++index) {
    const auto node = static_cast<NodeId>(index);
    if (absl::c_linear_search(phases, state.node_phases[node])) nodes.push_back(node);
  }
  return nodes;
}

int Procedure::unavailable_in(const State& state) {
  return static_cast<int>(nodes_in(state, {NodePhase::draining, NodePhase::awaited}).size());
}

void Procedure::add_awaited_launches(const State& state, std::vector<Action>& steps) const {
  for (const NodeId node : nodes_in(state, {NodePhase::awaited}))
    steps.emplace_back(launch({replacements.at(node)}, NodePhase::upgraded)).node = node;
}

Action Procedure::drain(NodeId node, NodePhase phase, std::vector<capacity::OfferingId> launched_first) {
  return {
      .kind = ActionKind::drain_node, .node = node, .offerings = std::move(launched_first), .phase = phase};
}

Action Procedure::launch(std::vector<capacity::OfferingId> offerings, NodePhase phase) {
  return {.kind = ActionKind::launch_nodes, .offerings = std::move(offerings), .phase = phase};
}

std::unique_ptr<Procedure> make_procedure(const Baseline& baseline, UpgradedGroup group,
                                          const UpgradeSettings& settings) {
  const Node& example = baseline.node(group.nodes.front());
  const std::optional<UpgradeStrategy> strategy =
      settings.strategy ? settings.strategy : strategy_of(example);
  if (!strategy)
    throw InputError(fmt::format("the nodes of {} do not show who upgrades them; give --strategy {}",
                                 group.name, fmt::join(kUpgradeStrategyNames, "|")));
  constexpr std::array kMakers = {make_eks_upgrade, make_gke_upgrade, make_aks_upgrade, make_karpenter_drift,
                                  make_in_place_upgrade};
  std::unique_ptr<Procedure> procedure =
      kMakers.at(static_cast<std::size_t>(*strategy))(baseline, std::move(group), settings);
  procedure->strategy = *strategy;
  procedure->now = baseline.snapshot().latest_time();
  const capacity::Catalog& catalog = baseline.catalog();
  for (const capacity::GroupId id : catalog.group_ids()) {
    const bool grows = id == catalog.group_of(example)
                           ? procedure->plans_replacements
                           : settings.others_grow && catalog.groups[id].is_autoscaled;
    procedure->closed_groups.add(grows ? 0 : 1);
  }
  return procedure;
}

}  // namespace kubestow::simulate
