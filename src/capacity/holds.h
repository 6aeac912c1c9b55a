#pragma once

#include <string>

#include "workload/budgets.h"

namespace kubestow {

// Daemon, static and terminating pods end with their node, and need no other.
bool goes_with_node(const Pod& pod);

// Why an autoscaler may not evict the pod, by Cluster Autoscaler's rules; empty if it may.
std::string eviction_hold(const Pod& pod, const Snapshot& snapshot);

}  // namespace kubestow
