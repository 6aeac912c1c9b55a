#pragma once

#include <vector>

#include "simulate/state_layout.h"

namespace kubestow::simulate {

// The nodes that run out of IP addresses before they reach their pod limit. kube-scheduler does not know of
// that, so it binds further pods there, which wait until another pod of the node has gone. Subnets that
// several nodes compete for are left to modelling_gaps.h.
class AddressLimits {
 public:
  explicit AddressLimits(const StateLayout& layout);

  [[nodiscard]] const schedule::NodeSet& nodes() const { return nodes_; }
  // How many simulated pods can have an address on one of nodes().
  [[nodiscard]] int room_on(NodeId node) const { return room_[node]; }
  [[nodiscard]] bool needs_address(std::uint32_t slot) const;
  // Whether the slot's pod needs an address, and the other pods leave it none on the node.
  [[nodiscard]] bool leave_none(const State& state, std::uint32_t slot, NodeId node) const;
  // Makes every node unlimited.
  void lift() { nodes_.clear(); }

 private:
  const StateLayout& layout_;
  schedule::NodeSet nodes_;
  IdVector<NodeId, int> room_;
};

}  // namespace kubestow::simulate
