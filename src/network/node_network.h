#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "model/snapshot.h"
#include "network/pool_rules.h"

namespace kubestow::network {

using SubnetIndex = std::size_t;  // into the snapshot's subnets

// Where one node's addresses come from.
struct NodeNetwork {
  std::optional<SubnetIndex> own_subnet;
  // Where its interfaces for pods may go. Empty: somewhere that the input does not tell, or nowhere.
  std::vector<SubnetIndex> pod_subnets;
  // Empty if the instance type is not known, or the network is not the VPC CNI's.
  std::optional<PoolRules> pool;
  int capacity = std::numeric_limits<int>::max();
  int pod_slots = 0;
  bool own_interface_serves_pods = true;
};

// True if the input has aws-node or a Subnet.
bool uses_vpc_addresses(const Snapshot& snapshot);
CniSettings cni_settings(const Snapshot& snapshot);

// By name, id or Name tag. Throws InputError if the tag is not unique.
std::optional<SubnetIndex> find_subnet(const Snapshot& snapshot, const std::string& name);
std::optional<SubnetIndex> subnet_of(const Snapshot& snapshot, const Node& node);

// Adds a warning for each thing about the node that the input leaves open.
NodeNetwork describe_network(const Snapshot& snapshot, const Node& node, Warnings& warnings);

}  // namespace kubestow::network
