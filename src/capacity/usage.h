#pragma once

#include <map>
#include <string>
#include <vector>

#include "capacity/cluster_fork.h"

namespace kubestow::capacity {

// How full some nodes are, and what they cost. Amounts are those of scheduler_amount(), by resource name.
struct Usage {
  std::string name;  // of the group or zone; empty for the nodes without one
  int nodes = 0;
  Cost cost = 0;
  std::map<std::string, std::int64_t> allocatable;
  std::map<std::string, std::int64_t> requested;
  // The free CPU and memory that pods of the cluster's average shape cannot use, because the same node runs
  // out of the other, or of pod slots, first.
  std::map<std::string, std::int64_t> stranded;
};

struct ClusterUsage {
  std::vector<Usage> groups;
  std::vector<Usage> zones;
  Usage total;
  bool has_list_prices = false;
};

// Sums up the cluster's nodes, at the prices of this catalog.
ClusterUsage usage_of(const schedule::Cluster& cluster, const Catalog& catalog);

}  // namespace kubestow::capacity
