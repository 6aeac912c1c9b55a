#pragma once

#include <string>
#include <vector>

#include "simulate/state_loader.h"

namespace kubestow::simulate {

// The extremes of some typical runs of an upgrade.
struct UpgradeMeasures {
  // The free addresses of one subnet: now, and at their fewest.
  struct SubnetLow {
    std::string name;
    int available = 0;
    int fewest_available = 0;
  };

  int runs = 0;
  int peak_nodes = 0;              // of the whole cluster; at least what the procedure's largest surge makes
  int most_moves = 0;              // of one replica, counting evictions and preemptions
  std::vector<SubnetLow> subnets;  // those from which the upgrade takes addresses
};

// Plays a few typical runs of the loader's scenario, which must be an upgrade.
UpgradeMeasures measure_upgrade(StateLoader& loader, std::uint64_t seed);

}  // namespace kubestow::simulate
