#include "network/models/model.h"
#include "network/plugins.h"

// The host-local allocator, which kubenet, flannel and kindnet use: pods get addresses of the node's podCIDR.
namespace kubestow::network {
namespace {

// A node that aws-node leaves out has another plugin, which may not use the podCIDR.
bool uses_pod_cidr(const Snapshot& snapshot, const Node& node) {
  return node.pod_cidr && find_plugin(snapshot, kAwsNode) == nullptr;
}

void describe_host_local(const Snapshot& snapshot, const Node& node, NodeNetwork& network, Warnings&) {
  constexpr std::int64_t kLargestBlock = 1 << 20;
  take_pod_block(static_cast<int>(std::min(node.pod_cidr.value().size(), kLargestBlock)),
                 pod_range_of(snapshot, node), network);
}

}  // namespace

void take_pod_block(int addresses, std::optional<SubnetIndex> range, NodeNetwork& network) {
  // The network, broadcast and gateway addresses are not for pods.
  network.capacity = std::max(addresses - 3, 0);
  if (range) network.reservations.push_back({*range, addresses});
}

const AddressModel kHostLocal = {
    .applies = uses_pod_cidr,
    .describe = describe_host_local,
    .advice_for_full_subnet = "Add a subnet, or give the cluster a larger range for its pod CIDRs."};

}  // namespace kubestow::network
