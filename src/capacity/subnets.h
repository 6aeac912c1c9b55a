#pragma once

#include <string>
#include <vector>

#include "capacity/outcome.h"

namespace kubestow::capacity {

struct SubnetUse {
  std::string name;
  std::string zone;
  int available_before = 0;
  int available_after = 0;
  int more_pods = 0;  // that could get an address after the plan, on its nodes and on further new ones
};

std::vector<SubnetUse> subnet_uses(const network::AddressLedger& before, const ClusterFork& after,
                                   Warnings& warnings);

// The bound pods whose events show that they get no address. Their nodes are marked in the ledger.
std::vector<Outcome::Starved> find_starved_pods(const schedule::Cluster& cluster,
                                                network::AddressLedger& addresses, Warnings& warnings);

// Completes "<node> ...", with the numbers.
std::string describe_shortage(const ClusterFork& fork, NodeId node, network::Shortage shortage);

}  // namespace kubestow::capacity
