#include <bit>

#include "machines/platforms.h"
#include "network/models/model.h"

// GKE: a node takes one block of a pod range as it is created, whose size follows from its pod limit.
namespace kubestow::network {
namespace {

// A pool without nodes is taken to draw on the range of the first node that has one.
std::optional<SubnetIndex> gke_range_of(const Snapshot& snapshot, const Node& node) {
  if (node.pod_cidr) return pod_range_of(snapshot, node);
  for (const auto& other : snapshot.nodes) {
    if (const std::optional<SubnetIndex> range = pod_range_of(snapshot, *other)) return range;
  }
  return std::nullopt;
}

void describe_gke_ranges(const Snapshot& snapshot, const Node& node, NodeNetwork& network,
                         Warnings& warnings) {
  const std::optional<SubnetIndex> range =
      snapshot.subnets.empty() ? std::nullopt : gke_range_of(snapshot, node);
  if (!range && !snapshot.subnets.empty())
    warnings.add(node.source,
                 "the pod range of some nodes is not among the input's Subnets, so it sets no limit");
  // A planned node has no name yet, and its pod limit may differ from that of the node that it is modelled
  // on.
  if (node.pod_cidr && !node.name.empty()) return kHostLocal.describe(snapshot, node, network, warnings);
  take_pod_block(static_cast<int>(2 * std::bit_ceil(static_cast<unsigned>(std::max(network.pod_slots, 8)))),
                 range, network);
}

}  // namespace

const AddressModel kGkeRanges = {
    .applies = [](const Snapshot&, const Node& node) { return machines::is_gke_node(node); },
    .describe = describe_gke_ranges,
    .kept_of_subnet = 4,
    .advice_for_full_subnet =
        "Add a pod range or widen the subnet, or make a pool with fewer pods per node."};

}  // namespace kubestow::network
