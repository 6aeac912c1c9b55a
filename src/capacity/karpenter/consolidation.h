#pragma once

#include <span>
#include <string>

#include "capacity/cluster_fork.h"

// The rules by which a NodePool keeps a node that could be emptied. Each function returns the reason in words
// for the user, or "" if the rule lets the node go.
namespace kubestow::capacity {

// How many of a pool's nodes its budgets let Karpenter disrupt at once.
struct DisruptionAllowance {
  int nodes = std::numeric_limits<int>::max();
  std::string why_none;  // empty unless `nodes` is 0
};
// `reason` is one that a budget can name, such as "Drifted". `now` is as for pool_blocker().
DisruptionAllowance disruption_allowance(const NodePool& pool, const schedule::Cluster& cluster,
                                         const std::string& reason, std::int64_t now);

// Applies the pool's consolidation policy and disruption budgets at the Unix time `now`, which is 0 if it is
// not known. `pods` are the node's pods that would need another node.
std::string pool_blocker(const NodePool& pool, const schedule::Cluster& cluster, std::span<const PodId> pods,
                         std::int64_t now);

// Under the policy `Balanced`, weighs the saving against the node's share of the pool's eviction cost.
std::string balance_blocker(const NodePool& pool, const ClusterFork& fork, NodeId node, Cost saving);

}  // namespace kubestow::capacity
