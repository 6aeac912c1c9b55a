#pragma once

#include <string>
#include <string_view>

#include "model/snapshot.h"

// Tells which network plugin runs on a node. A plugin goes by the name of its DaemonSet.
namespace kubestow::network {

inline constexpr std::string_view kAwsNode = "aws-node";
inline constexpr std::string_view kCilium = "cilium";
inline constexpr std::string_view kCalico = "calico-node";

inline bool is_network_plugin(std::string_view daemon_set) {
  return daemon_set == kAwsNode || daemon_set == kCilium || daemon_set == kCalico;
}
// Returns the plugin that gives this reason in a node's NetworkUnavailable condition, or "".
std::string_view plugin_of_condition(std::string_view reason);

// Returns null if the input does not have the plugin's DaemonSet.
const NetworkPlugin* find_plugin(const Snapshot& snapshot, std::string_view name);
// Whether the plugin's DaemonSet selects the node or, without the DaemonSet, the node's conditions name the
// plugin. A DaemonSet is often kept off the nodes where another plugin has replaced it.
bool runs_plugin(const Snapshot& snapshot, const Node& node, std::string_view name);

}  // namespace kubestow::network
