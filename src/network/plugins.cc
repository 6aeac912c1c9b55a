#include "network/plugins.h"

namespace kubestow::network {

std::string_view plugin_of_condition(std::string_view reason) {
  if (reason == "CiliumIsUp") return kCilium;
  return reason == "CalicoIsUp" ? kCalico : "";
}

const NetworkPlugin* find_plugin(const Snapshot& snapshot, std::string_view name) {
  const auto found = std::ranges::find(snapshot.network_plugins, name, &NetworkPlugin::name);
  return found != snapshot.network_plugins.end() ? &*found : nullptr;
}

bool runs_plugin(const Snapshot& snapshot, const Node& node, std::string_view name) {
  const NetworkPlugin* plugin = find_plugin(snapshot, name);
  if (plugin == nullptr) return node.network_plugin == name;
  return !plugin->nodes || plugin->nodes->matches(node.name, node.labels);
}

}  // namespace kubestow::network
