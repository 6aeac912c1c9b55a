#pragma once

#include <string>
#include <vector>

#include "capacity/outcome.h"

namespace kubestow::capacity {

// A subnet's free addresses before and after a plan.
struct SubnetUse {
  std::string name;
  std::string zone;
  int available_before = 0;
  int available_after = 0;
  // How many more pods could get an address from the subnet after the plan, on the nodes that draw on it and
  // on further new nodes.
  int more_pods = 0;
};

// Returns an entry for each of the snapshot's subnets. Warns if the plan takes /28 prefixes, since a count of
// free addresses does not prove that an aligned block is free.
std::vector<SubnetUse> subnet_uses(const network::AddressLedger& before, const ClusterFork& after,
                                   Warnings& warnings);

// Returns the bound pods whose Events show that they get no address, and marks their nodes as starved in the
// ledger, unless the failure is the pod's own.
std::vector<Outcome::Starved> find_starved_pods(const schedule::Cluster& cluster,
                                                network::AddressLedger& addresses, Warnings& warnings);

// Describes the shortage, with its numbers, in words that follow the node's name.
std::string describe_shortage(const ClusterFork& fork, NodeId node, network::Shortage shortage);

}  // namespace kubestow::capacity
