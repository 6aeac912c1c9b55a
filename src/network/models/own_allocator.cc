#include "network/models/model.h"
#include "network/plugins.h"

// Cilium and Calico allocate from pools of their own, and not from the podCIDR that a node may still have.
// Those pools are not read, so no limit applies.
namespace kubestow::network {
namespace {

bool has_own_allocator(const Snapshot& snapshot, const Node& node) {
  return runs_plugin(snapshot, node, kCilium) || runs_plugin(snapshot, node, kCalico);
}

void describe_own_allocator(const Snapshot& snapshot, const Node& node, NodeNetwork&, Warnings& warnings) {
  if (!snapshot.subnets.empty())
    warnings.add(
        node.source,
        "the address pools of Cilium and Calico are not read, so their pods are charged to no subnet");
}

}  // namespace

const AddressModel kOwnAllocator = {.applies = has_own_allocator, .describe = describe_own_allocator};

}  // namespace kubestow::network
