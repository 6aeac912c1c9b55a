#include "network/node_network.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

namespace kubestow::network {
namespace {

template <typename Predicate>
std::optional<SubnetIndex> first_subnet(const Snapshot& snapshot, Predicate predicate) {
  const auto found = absl::c_find_if(snapshot.subnets, predicate);
  if (found == snapshot.subnets.end()) return std::nullopt;
  return static_cast<SubnetIndex>(found - snapshot.subnets.begin());
}

// Returns the pod subnet under custom networking, which the node's ENIConfig names. If the input lacks the
// ENIConfig or its subnet, warns and returns no subnet.
std::vector<SubnetIndex> configured_subnets(const Snapshot& snapshot, const Node& node, Warnings& warnings) {
  const CniSettings& settings = cni_settings(snapshot);
  std::string name = node.labels.value_or("vpc.amazonaws.com/externalEniConfig",
                                          node.eni_annotations.value_or(settings.eni_config_annotation));
  if (name.empty()) name = node.labels.value_or(settings.eni_config_label, "default");
  const auto config =
      absl::c_find_if(snapshot.eni_configs, [&](const EniConfig& each) { return each.name == name; });
  const bool found = config != snapshot.eni_configs.end();
  if (const auto subnet = found ? find_subnet(snapshot, config->subnet) : std::nullopt) return {*subnet};
  warnings.add(
      {},
      fmt::format("custom networking is on, but {} is not in the input, so its pods are charged to no subnet",
                  found ? "the subnet " + config->subnet + " of ENIConfig " + name : "ENIConfig " + name));
  return {};
}

// Returns the pod subnets of a node in subnet `own`. Under subnet discovery these are `own`, unless its tag
// excludes pods, and the subnets of its zone and VPC that are tagged for pods.
std::vector<SubnetIndex> discovered_subnets(const Snapshot& snapshot, SubnetIndex own, Warnings& warnings) {
  if (!cni_settings(snapshot).subnet_discovery) return {own};
  const Subnet& home = snapshot.subnets[own];
  std::vector<SubnetIndex> subnets;
  if (home.pod_use != PodUse::excluded) subnets.push_back(own);
  for (SubnetIndex index = 0; index < snapshot.subnets.size(); ++index) {
    const Subnet& other = snapshot.subnets[index];
    if (index != own && other.pod_use == PodUse::offered && other.zone == home.zone && other.vpc == home.vpc)
      subnets.push_back(index);
  }
  if (subnets.empty()) {
    warnings.add(home.source,
                 fmt::format("subnet {} is closed to pods, and the input has no subnet in {} with the tag "
                             "kubernetes.io/role/cni, so its nodes' pods are charged to no subnet",
                             home.name, home.zone));
  }
  return subnets;
}

}  // namespace

bool uses_vpc_addresses(const Snapshot& snapshot) {
  return !snapshot.has_assumed_nodes() && (snapshot.cni || !snapshot.subnets.empty());
}

const CniSettings& cni_settings(const Snapshot& snapshot) {
  static const CniSettings kDefaults;
  return snapshot.cni ? *snapshot.cni : kDefaults;
}

bool runs_on(const CniSettings& settings, const Node& node) {
  return !settings.nodes || settings.nodes->matches(node.name, node.labels);
}

std::optional<SubnetIndex> find_subnet(const Snapshot& snapshot, const std::string& name) {
  if (name.empty()) return std::nullopt;
  const auto by_name = first_subnet(snapshot, [&](const Subnet& subnet) { return subnet.name == name; });
  if (by_name) return by_name;
  const auto is_tagged = [&](const Subnet& subnet) { return subnet.alias == name; };
  const std::optional<SubnetIndex> by_tag = first_subnet(snapshot, is_tagged);
  if (by_tag && absl::c_count_if(snapshot.subnets, is_tagged) > 1) {
    throw InputError(
        snapshot.subnets[*by_tag].source,
        fmt::format("several subnets have the Name tag {}; name the one that is meant by its id", name));
  }
  return by_tag;
}

std::optional<SubnetIndex> subnet_of(const Snapshot& snapshot, const Node& node) {
  if (!node.address) return find_subnet(snapshot, node.planned_subnet);
  const auto holds = [&](const Subnet& subnet) {
    return subnet.cidr && subnet.cidr->contains(*node.address);
  };
  // Several VPCs may use the same block, and the zone then tells some of them apart.
  const auto in_zone = first_subnet(
      snapshot, [&](const Subnet& subnet) { return holds(subnet) && subnet.zone == node.zone(); });
  return in_zone ? in_zone : first_subnet(snapshot, holds);
}

NodeNetwork describe_network(const Snapshot& snapshot, const Node& node, Warnings& warnings) {
  NodeNetwork network;
  constexpr std::int64_t kMostPodSlots = 1'000'000;
  network.pod_slots = static_cast<int>(std::min(node.allocatable.value_or("pods").in_units(), kMostPodSlots));
  const bool in_vpc = uses_vpc_addresses(snapshot);
  if (in_vpc) network.own_subnet = subnet_of(snapshot, node);
  if (!snapshot.subnets.empty() && in_vpc && !network.own_subnet) {
    warnings.add(node.source, "some nodes are in none of the input's subnets, so they are charged to none");
  }
  const std::string type_name = node.labels.value_or(label::kInstanceType);
  const InstanceType* type = in_vpc ? find_instance_type(type_name) : nullptr;
  if (node.pod_cidr && !snapshot.cni && type == nullptr) {
    // The network, broadcast and gateway addresses are not for pods.
    network.capacity =
        static_cast<int>(std::clamp<std::int64_t>(node.pod_cidr->size() - 3, 0, kMostPodSlots));
    return network;
  }
  const CniSettings& settings = cni_settings(snapshot);
  if (!in_vpc || !runs_on(settings, node)) return network;

  if (type != nullptr) {
    network.capacity = network.pool.emplace(*type, settings).capacity();
  } else {
    warnings.add(
        node.source,
        fmt::format("{}, so no address limit applies to them, and they are charged one address per pod",
                    type_name.empty() ? "some nodes have no instance type"
                                      : "nodes of type " + type_name + " are not known"));
  }
  if (settings.ipv6) return network;
  if (settings.custom_networking) {
    network.pod_subnets = configured_subnets(snapshot, node, warnings);
    network.own_interface_serves_pods = false;
  } else if (network.own_subnet) {
    network.pod_subnets = discovered_subnets(snapshot, *network.own_subnet, warnings);
    network.own_interface_serves_pods = absl::c_linear_search(network.pod_subnets, *network.own_subnet);
    // A primary interface that is closed to pods costs the node an interface, as custom networking does.
    if (type != nullptr && !network.own_interface_serves_pods) {
      CniSettings without_primary = settings;
      without_primary.custom_networking = true;
      network.capacity = network.pool.emplace(*type, without_primary).capacity();
    }
  }
  return network;
}

}  // namespace kubestow::network
