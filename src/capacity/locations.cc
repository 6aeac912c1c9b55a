#include "capacity/locations.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "machines/platforms.h"

namespace kubestow::capacity {
namespace {

bool is_only_for_pods(const Snapshot& snapshot, network::SubnetIndex index) {
  const std::string& name = snapshot.subnets[index].name;
  return network::is_pod_range(snapshot, index) ||
         absl::c_any_of(snapshot.pod_subnet_configs,
                        [&](const PodSubnetConfig& each) { return each.subnet == name; }) ||
         absl::c_any_of(snapshot.nodes, [&](const auto& node) {
           return node->labels.value_or(machines::kAksPodSubnetLabel) == name;
         });
}

}  // namespace

std::set<std::string> subnets_in(const std::string& zone, const Members& members, const Snapshot& snapshot) {
  std::set<std::string> names;
  for (const Node* node : members) {
    const std::optional<network::SubnetIndex> subnet = network::subnet_of(snapshot, *node);
    if (subnet && node->zone() == zone) names.insert(snapshot.subnets[*subnet].name);
  }
  if (!names.empty()) return names;
  std::set<std::string> tagged;
  for (network::SubnetIndex index = 0; index < snapshot.subnets.size(); ++index) {
    const Subnet& subnet = snapshot.subnets[index];
    if ((subnet.zone == zone || subnet.zone.empty()) && !is_only_for_pods(snapshot, index))
      (network::is_tagged_for_pods(subnet) ? tagged : names).insert(subnet.name);
  }
  if (names.empty()) names = tagged;
  return names.empty() ? std::set<std::string>{""} : names;
}

std::set<Location> locations_of(const NodeGroup& group, const Members& members, const Snapshot& snapshot) {
  std::set<std::string> zones(group.zones.begin(), group.zones.end());
  if (zones.empty()) {
    for (const Node* node : members) zones.insert(node->zone());
  }
  if (zones.empty()) zones.emplace();
  std::set<Location> locations;
  for (const std::string& name : group.subnets) {
    const std::optional<network::SubnetIndex> index = network::find_subnet(snapshot, name);
    if (!index) {
      throw InputError(
          group.source,
          fmt::format("NodeGroup {} names the Subnet {}, which is not in the input", group.name, name));
    }
    const Subnet& subnet = snapshot.subnets[*index];
    if (network::is_pod_range(snapshot, *index)) continue;
    if (subnet.zone.empty()) {
      for (const std::string& zone : zones) locations.emplace(zone, subnet.name);
    } else if (group.zones.empty() || absl::c_linear_search(group.zones, subnet.zone)) {
      locations.emplace(subnet.zone, subnet.name);
    }
  }
  if (group.subnets.empty()) {
    for (const std::string& zone : zones) {
      for (const std::string& subnet : subnets_in(zone, members, snapshot)) locations.emplace(zone, subnet);
    }
  }
  if (locations.empty()) {
    throw InputError(group.source,
                     fmt::format("none of the subnets of NodeGroup {} is in one of its zones", group.name));
  }
  return locations;
}

}  // namespace kubestow::capacity
