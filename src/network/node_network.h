#pragma once

#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "model/snapshot.h"
#include "network/pool_rules.h"

namespace kubestow::network {

using SubnetIndex = std::size_t;  // an index into the snapshot's subnets

struct AddressModel;

// Addresses that a node takes from a subnet as it is created, however few pods it runs.
struct Reservation {
  SubnetIndex subnet;
  int addresses;
};

// Where one node's IP addresses come from, and how many pods can get one.
struct NodeNetwork {
  const AddressModel* model = nullptr;    // null if no model applies
  std::optional<SubnetIndex> own_subnet;  // the subnet of the node's own address, if known
  std::vector<Reservation> reservations;  // beyond that address; a node that lacks any is not created
  // The subnets from which the node takes more addresses as its pods start. The list is empty if the input
  // does not tell them, or if the node takes none.
  std::vector<SubnetIndex> pod_subnets;
  // The rules of the node's warm pool, if it runs the VPC CNI and is of a known type.
  std::optional<PoolRules> pool;
  // If this is not zero, the node takes addresses in batches of this size, and keeps half a batch free.
  // Without batches or a pool, it takes one address for each pod.
  int batch = 0;
  int capacity = std::numeric_limits<int>::max();  // the most pods that can have an address at one time
  int pod_slots = 0;                               // the node's allocatable pods
  bool own_interface_serves_pods = true;           // whether pods get addresses on the primary interface
  bool has_unknown_pod_subnet = false;  // whether pods take addresses from a subnet that is not in the input

  // Returns the addresses that the node cannot be created without, including its own, by subnet.
  [[nodiscard]] std::map<SubnetIndex, int> needed_to_boot() const;
};

// Finds a subnet by its name or id, or else by its Name tag, and returns nothing if none matches. Throws
// InputError if several subnets have that tag.
std::optional<SubnetIndex> find_subnet(const Snapshot& snapshot, const std::string& name);
// Returns the subnet that holds the node's address or, for a node without an address, its planned subnet. The
// result is empty if the input has no such subnet.
std::optional<SubnetIndex> subnet_of(const Snapshot& snapshot, const Node& node);
// Returns the Subnet that holds the node's podCIDR, if there is one. Such a Subnet is a pod range.
std::optional<SubnetIndex> pod_range_of(const Snapshot& snapshot, const Node& node);
bool is_pod_range(const Snapshot& snapshot, SubnetIndex subnet);

// Works out the node's subnets and address limits. Adds a warning for each fact that the input leaves open.
NodeNetwork describe_network(const Snapshot& snapshot, const Node& node, Warnings& warnings);

}  // namespace kubestow::network
