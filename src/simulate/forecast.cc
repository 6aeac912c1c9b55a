#include "simulate/forecast.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "machines/platforms.h"
#include "simulate/forecaster.h"
#include "simulate/shared_start.h"

namespace kubestow::simulate {
namespace {

// Stands for the nodes that no label puts in a group.
constexpr const char* kUngrouped = "ungrouped";

std::vector<UpgradedGroup> named_groups(const Baseline& baseline, const std::vector<std::string>& names,
                                        const UpgradeSettings& settings, Warnings& warnings) {
  std::map<std::pair<std::string, bool>, std::vector<NodeId>> nodes_by_group;
  for (std::size_t index = 0; index < baseline.node_count(); ++index) {
    const Node& node = baseline.node(static_cast<NodeId>(index));
    const std::string name = machines::group_name_of(node);
    nodes_by_group[{name.empty() ? kUngrouped : name, machines::is_karpenter_node(node)}].push_back(
        static_cast<NodeId>(index));
  }
  if (nodes_by_group.empty() || baseline.snapshot().has_assumed_nodes())
    throw InputError("an upgrade needs the nodes in the input");
  std::vector<UpgradedGroup> groups;
  std::vector<std::string> known;
  for (auto& [key, nodes] : nodes_by_group) {
    known.push_back(key.first);
    if (names.empty() && key.first == kUngrouped && nodes_by_group.size() > 1 &&
        settings.strategy != UpgradeStrategy::in_place) {
      warnings.add(
          {}, fmt::format(
                  "nodes in no group, such as {}, are left out; `upgrade {} --strategy in-place` judges them",
                  baseline.node(nodes.front()).name, kUngrouped));
    } else if (names.empty() || absl::c_linear_search(names, key.first)) {
      groups.push_back({key.first, std::move(nodes)});
    }
  }
  for (const std::string& name : names) {
    if (!absl::c_linear_search(known, name))
      throw InputError(
          fmt::format("the input has no node of a group {}; it has {}", name, fmt::join(known, ", ")));
  }
  return groups;
}

schedule::NodeSet named_nodes(const Baseline& baseline, const std::vector<std::string>& names) {
  schedule::NodeSet nodes;
  for (const std::string& name : names) {
    const std::optional<NodeId> node = baseline.find_node(name.starts_with("node/") ? name.substr(5) : name);
    if (!node) throw InputError("the input has no node " + name);
    nodes.insert(*node);
  }
  return nodes;
}

}  // namespace

Forecast forecast_rollouts(const Baseline& baseline, const ForecastOptions& options) {
  Forecaster forecaster(baseline, options);
  forecaster.add_rollouts();
  // Each run of each rollout begins by placing the missing replicas, which takes longer on more nodes.
  constexpr std::size_t kNodesPerStep = 100;
  const auto steps_to_begin =
      forecaster.simulated_replicas() * static_cast<std::int64_t>(1 + baseline.node_count() / kNodesPerStep);
  if (steps_to_begin > 2 * std::max(options.effort.budget, kDefaultBudget) && !options.effort.lists_ends) {
    if (std::optional<Forecast> forecast = forecast_rollouts_from_shared_start(baseline, options))
      return *forecast;
  }
  return std::move(forecaster).run();
}

Forecast forecast_outages(const Baseline& baseline, const std::string& zone, const std::string& node,
                          const ForecastOptions& options) {
  Forecaster forecaster(baseline, options);
  if (!node.empty()) {
    forecaster.add_disruption(node,
                              {.disruption = Disruption::outage, .nodes = named_nodes(baseline, {node})});
    return std::move(forecaster).run();
  }
  std::vector<std::string> zones = baseline.zones();
  std::erase(zones, "");
  if (zones.empty())
    throw InputError("no node has a topology.kubernetes.io/zone label; name a node with --node");
  if (!zone.empty() && !absl::c_linear_search(zones, zone))
    throw InputError(fmt::format("the input has no zone {}; it has {}", zone, fmt::join(zones, ", ")));
  for (const std::string& lost : zone.empty() ? zones : std::vector{zone}) {
    Scenario outage{.disruption = Disruption::outage, .zone = baseline.zone_index(lost)};
    for (const NodeId each : baseline.search_order())
      outage.nodes.set(each, baseline.zone_of(each) == outage.zone);
    forecaster.add_disruption(lost, outage);
  }
  return std::move(forecaster).run();
}

Forecast forecast_drain(const Baseline& baseline, const std::vector<std::string>& nodes,
                        const ForecastOptions& options) {
  Forecaster forecaster(baseline, options);
  Scenario drain{.disruption = nodes.empty() ? Disruption::drain_in_turn : Disruption::drain,
                 .nodes = named_nodes(baseline, nodes)};
  std::vector<std::string> names;
  drain.nodes.for_each([&](NodeId node) { names.push_back(baseline.node(node).name); });
  if (nodes.empty())
    absl::c_for_each(baseline.search_order(), [&](NodeId node) { drain.nodes.insert(node); });
  forecaster.add_disruption(nodes.empty() ? "all" : fmt::format("{}", fmt::join(names, ",")), drain);
  Forecast forecast = std::move(forecaster).run();
  for (const ReplicaGroup& group : baseline.replica_groups()) {
    const bool may_return = absl::c_any_of(group.pods, [&](const PodPtr& pod) {
      const std::optional<NodeId> node = baseline.find_node(pod->node_name);
      return node && drain.nodes.contains(*node) && tolerates_cordon(*pod);
    });
    if (may_return && !group.is_daemon() && group.is_replaced())
      forecast.warnings.add(
          group.pods.front()->source,
          group.workload +
              " tolerates the cordon, so its replacement can land on the drained node again, "
              "where kubectl drain leaves it running");
  }
  drain.nodes.for_each([&](NodeId node) {
    if (baseline.node(node).is_unreachable()) {
      forecast.warnings.add(baseline.node(node).source,
                            baseline.node(node).name +
                                " is unreachable: its evicted pods stay Terminating, and kubectl drain waits "
                                "for them unless it is given --skip-wait-for-delete-timeout");
    }
  });
  return forecast;
}

Forecast forecast_upgrades(const Baseline& baseline, const std::vector<std::string>& groups,
                           const UpgradeSettings& settings, const ForecastOptions& options) {
  Warnings warnings;
  Forecaster forecaster(baseline, options);
  for (UpgradedGroup& group : named_groups(baseline, groups, settings, warnings)) {
    Scenario upgrade{.disruption = Disruption::upgrade,
                     .procedure = make_procedure(baseline, std::move(group), settings)};
    const Procedure& procedure = *upgrade.procedure;
    for (const NodeId node : procedure.group.nodes)
      upgrade.nodes.set(node, !procedure.held_nodes.contains(node));
    upgrade.autoscale = absl::c_linear_search(procedure.closed_groups, 0);
    forecaster.add_disruption(procedure.group.name, upgrade);
  }
  Forecast forecast = std::move(forecaster).run();
  forecast.warnings.add_all(warnings);
  forecast.warnings.add_all(baseline.capacity_warnings);
  forecast.unused_autoscaling.clear();
  return forecast;
}

}  // namespace kubestow::simulate
