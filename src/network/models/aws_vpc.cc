#include "network/vpc_cni.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "machines/platforms.h"
#include "network/models/model.h"
#include "network/plugins.h"

// The AWS VPC CNI: each node keeps a warm pool of addresses from its subnets, which grows with its pods.
namespace kubestow::network {
namespace {

// Returns the pod subnet under custom networking, which the node's ENIConfig names. If the input lacks the
// ENIConfig or its subnet, warns and returns no subnet.
std::vector<SubnetIndex> configured_subnets(const Snapshot& snapshot, const Node& node,
                                            const CniSettings& settings, Warnings& warnings) {
  std::string name = node.labels.value_or("vpc.amazonaws.com/externalEniConfig",
                                          node.network_annotations.value_or(settings.eni_config_annotation));
  if (name.empty()) name = node.labels.value_or(settings.eni_config_label, "default");
  const auto config = absl::c_find_if(snapshot.pod_subnet_configs,
                                      [&](const PodSubnetConfig& each) { return each.name == name; });
  const bool found = config != snapshot.pod_subnet_configs.end();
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
  const Subnet& home = snapshot.subnets[own];
  std::vector<SubnetIndex> subnets;
  if (home.tags.value_or(kPodSubnetTag) != "0") subnets.push_back(own);
  for (SubnetIndex index = 0; index < snapshot.subnets.size(); ++index) {
    const Subnet& other = snapshot.subnets[index];
    if (index != own && is_tagged_for_pods(other) && other.zone == home.zone && other.vpc == home.vpc)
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

bool is_in_auto_mode(const Node& node) {
  return node.labels.value_or("eks.amazonaws.com/compute-type") == "auto";
}

// Without aws-node in the input, a Subnet is the sign of a VPC, unless the node shows another network.
bool runs_vpc_cni(const Snapshot& snapshot, const Node& node) {
  if (is_in_auto_mode(node)) return !snapshot.subnets.empty();
  if (find_plugin(snapshot, kAwsNode) != nullptr) return runs_plugin(snapshot, node, kAwsNode);
  return !snapshot.subnets.empty() && !machines::is_gke_node(node) && !machines::is_aks_node(node) &&
         !kOwnAllocator.applies(snapshot, node) &&
         (!node.pod_cidr || machines::find_ec2_type(node.labels.value_or(label::kInstanceType)) != nullptr);
}

void describe_vpc_cni(const Snapshot& snapshot, const Node& node, NodeNetwork& network, Warnings& warnings) {
  if (is_in_auto_mode(node)) {
    if (network.own_subnet) network.pod_subnets = {*network.own_subnet};
    return warnings.add(node.source,
                        "how many addresses the nodes of EKS Auto Mode keep warm is not known, so they are "
                        "charged one address per pod");
  }
  const CniSettings settings = cni_settings(snapshot, node);
  const std::string type_name = node.labels.value_or(label::kInstanceType);
  const machines::InstanceType* type = machines::find_ec2_type(type_name);
  if (type != nullptr) {
    network.capacity = network.pool.emplace(*type, settings).capacity();
  } else {
    warnings.add(
        node.source,
        fmt::format("{}, so no address limit applies to them, and they are charged one address per pod",
                    type_name.empty() ? "some nodes have no instance type"
                                      : "nodes of type " + type_name + " are not known"));
  }
  if (settings.ipv6) return;
  if (settings.custom_networking) {
    network.pod_subnets = configured_subnets(snapshot, node, settings, warnings);
    network.own_interface_serves_pods = false;
  } else if (network.own_subnet) {
    network.pod_subnets = settings.subnet_discovery
                              ? discovered_subnets(snapshot, *network.own_subnet, warnings)
                              : std::vector{*network.own_subnet};
    network.own_interface_serves_pods = absl::c_linear_search(network.pod_subnets, *network.own_subnet);
    // A primary interface that is closed to pods costs the node an interface, as custom networking does.
    if (type != nullptr && !network.own_interface_serves_pods) {
      CniSettings without_primary = settings;
      without_primary.custom_networking = true;
      network.capacity = network.pool.emplace(*type, without_primary).capacity();
    }
  }
  network.has_unknown_pod_subnet = network.pod_subnets.empty();
}

}  // namespace

const AddressModel kVpcCni = {
    .applies = runs_vpc_cni,
    .describe = describe_vpc_cni,
    .advice_for_full_subnet = "Add a subnet for pods, or shrink the warm pools with WARM_IP_TARGET.",
    .way_to_more_pods = "turn on prefix delegation",
    .host_network_pods = 2};

}  // namespace kubestow::network
