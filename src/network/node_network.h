#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "model/snapshot.h"
#include "network/pool_rules.h"

namespace kubestow::network {

using SubnetIndex = std::size_t;  // an index into the snapshot's subnets

// Where one node's IP addresses come from, and how many pods can get one.
struct NodeNetwork {
  std::optional<SubnetIndex> own_subnet;  // the subnet of the primary interface, if known
  // The subnets in which the node may attach interfaces for pods. The list is empty if the input does not
  // tell them, or if pods take no IPv4 address from a subnet.
  std::vector<SubnetIndex> pod_subnets;
  // The rules of the node's warm pool. There are none if the instance type is unknown, or if the network
  // plugin is not the VPC CNI.
  std::optional<PoolRules> pool;
  int capacity = std::numeric_limits<int>::max();  // the most pods that can have an address at one time
  int pod_slots = 0;                               // the node's allocatable pods
  bool own_interface_serves_pods = true;           // whether pods get addresses on the primary interface
};

// Whether the AWS VPC model applies: the input has aws-node or a Subnet, and its nodes are not synthetic.
bool uses_vpc_addresses(const Snapshot& snapshot);
// Returns the settings of aws-node, or the VPC CNI's defaults if the input has no aws-node.
const CniSettings& cni_settings(const Snapshot& snapshot);
// Whether aws-node selects the node. It is often kept off every node where another plugin has replaced it.
bool runs_on(const CniSettings& settings, const Node& node);

// Finds a subnet by its name or id, or else by its Name tag, and returns nothing if none matches. Throws
// InputError if several subnets have that tag.
std::optional<SubnetIndex> find_subnet(const Snapshot& snapshot, const std::string& name);
// Returns the subnet that holds the node's address or, for a node without an address, its planned subnet. The
// result is empty if the input has no such subnet.
std::optional<SubnetIndex> subnet_of(const Snapshot& snapshot, const Node& node);

// Works out the node's subnets and address limits. Adds a warning for each fact that the input leaves open.
NodeNetwork describe_network(const Snapshot& snapshot, const Node& node, Warnings& warnings);

}  // namespace kubestow::network
