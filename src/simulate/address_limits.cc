#include "simulate/address_limits.h"

namespace kubestow::simulate {

AddressLimits::AddressLimits(const StateLayout& layout) : layout_(layout) {
  const Baseline& baseline = layout.baseline;
  room_.resize(baseline.node_count());
  for (const NodeId node : baseline.search_order()) {
    const NodeAddresses& addresses = baseline.addresses_of(node);
    if (addresses.limit == NodeAddresses::kNoLimit) continue;
    nodes_.insert(node);
    room_[node] = addresses.limit - addresses.in_use;
  }
  if (nodes_.empty()) return;
  for (const Participant& participant : layout.participants) {
    for (const PodPtr& pod : participant.spec.group->pods) {
      const std::optional<NodeId> node = baseline.find_node(pod->node_name);
      if (node && network::address_need(*pod->spec) == network::AddressNeed::from_pool) ++room_[*node];
    }
  }
}

bool AddressLimits::needs_address(std::uint32_t slot) const {
  return network::address_need(*layout_.pods[slot]->spec) == network::AddressNeed::from_pool;
}

bool AddressLimits::leave_none(const State& state, std::uint32_t slot, NodeId node) const {
  if (!nodes_.contains(node) || !needs_address(slot)) return false;
  int taken = 0;
  for (std::uint32_t other = 0; other < state.slots.size(); ++other) {
    const Slot& each = state.slots[other];
    taken += each.node == node && each.phase > Phase::without_address && needs_address(other) ? 1 : 0;
  }
  return taken >= room_[node];
}

}  // namespace kubestow::simulate
