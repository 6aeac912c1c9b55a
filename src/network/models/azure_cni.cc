#include <fmt/format.h>

#include "machines/platforms.h"
#include "network/models/model.h"
#include "network/plugins.h"

// The modes of Azure CNI. In all but the dynamic one, a node takes all its addresses as it is created.
namespace kubestow::network {
namespace {

using machines::AksNetwork;

// A node on the node subnet has no label for its mode, and neither has one with a plugin of the user's own.
// Azure's own Cilium has a label.
bool runs_azure_cni(const Snapshot& snapshot, const Node& node) {
  if (!machines::is_aks_node(node)) return false;
  const AksNetwork mode = machines::aks_network_of(node);
  const bool has_own_cilium =
      runs_plugin(snapshot, node, kCilium) && !node.labels.contains("kubernetes.azure.com/ebpf-dataplane");
  return !has_own_cilium || (mode != AksNetwork::node_subnet && mode != AksNetwork::kubenet);
}

std::optional<SubnetIndex> azure_pod_subnet(const Snapshot& snapshot, const Node& node, Warnings& warnings) {
  const std::string name = node.labels.value_or(machines::kAksPodSubnetLabel);
  const std::optional<SubnetIndex> subnet = find_subnet(snapshot, name);
  if (!subnet && !snapshot.subnets.empty())
    warnings.add(node.source,
                 fmt::format("the pod subnet {} is not in the input, so it sets no limit", name));
  return subnet;
}

void describe_azure_cni(const Snapshot& snapshot, const Node& node, NodeNetwork& network,
                        Warnings& warnings) {
  constexpr int kBatch = 16;
  switch (machines::aks_network_of(node)) {
    case AksNetwork::node_subnet:
      if (network.own_subnet) network.reservations.push_back({*network.own_subnet, network.pod_slots});
      break;
    case AksNetwork::overlay:
      take_pod_block(256, pod_range_of(snapshot, node), network);
      break;
    case AksNetwork::kubenet:
      kHostLocal.describe(snapshot, node, network, warnings);
      break;
    case AksNetwork::pod_subnet_blocks:
      if (const std::optional<SubnetIndex> subnet = azure_pod_subnet(snapshot, node, warnings))
        network.reservations.push_back({*subnet, (network.pod_slots + kBatch) / kBatch * kBatch});
      break;
    case AksNetwork::pod_subnet:
      if (const std::optional<SubnetIndex> subnet = azure_pod_subnet(snapshot, node, warnings)) {
        network.pod_subnets = {*subnet};
        network.own_interface_serves_pods = false;
        network.batch = kBatch;
      }
  }
}

}  // namespace

const AddressModel kAzureCni = {
    .applies = runs_azure_cni,
    .describe = describe_azure_cni,
    .advice_for_full_subnet =
        "Add a pool in another subnet, or with a lower maxPods, or move to the overlay mode."};

}  // namespace kubestow::network
