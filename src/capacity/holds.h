#pragma once

#include <string>

#include "workload/budgets.h"

namespace kubestow::capacity {

// Daemon, static and terminating pods end with their node, and need no other.
bool goes_with_node(const Pod& pod);

// The holds that Cluster Autoscaler's flags can lift.
struct EvictionRules {
  bool holds_system_pods = true;
  std::optional<std::int64_t> system_pods_since;  // Unix seconds; older ones may go
  bool holds_local_storage = true;
  bool holds_custom_controllers = true;
};

// Why an autoscaler may not evict the pod, by Cluster Autoscaler's rules; empty if it may.
std::string eviction_hold(const Pod& pod, const Snapshot& snapshot, const EvictionRules& rules);

}  // namespace kubestow::capacity
