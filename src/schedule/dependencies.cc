#include "schedule/dependencies.h"

#include <absl/algorithm/container.h>

#include <limits>

#include "model/hashing.h"

namespace kubestow::schedule {
namespace {

auto plugins_for(const Cluster& cluster, PodId pod) { return filter_plugins_of(cluster.shape(pod).profile); }

}  // namespace

PodDependencies::PodDependencies(const Cluster& cluster, PodId pod) : cluster_(cluster), pod_(pod) {
  for (const FilterPlugin* plugin : plugins_for(cluster, pod)) {
    const Reads reads = plugin->reads(cluster, pod);
    if (reads == Reads::anything) reads_anything_ = true;
    if (reads == Reads::conflicting_pods) conflicting_.push_back(plugin);
  }
}

Conflict PodDependencies::conflict_with(PodId other) const {
  Conflict worst = reads_anything_ ? Conflict::any_node : Conflict::none;
  for (const FilterPlugin* plugin : conflicting_)
    worst = std::max(worst, plugin->conflict(cluster_, pod_, other));
  return worst;
}

std::optional<std::uint64_t> PodDependencies::node_key(NodeId node) const {
  if (reads_anything_) return std::nullopt;
  std::uint64_t key = 0;
  for (const FilterPlugin* plugin : conflicting_) {
    const std::optional<std::uint64_t> own = plugin->node_key(cluster_, pod_, node);
    if (!own) return std::nullopt;
    key = stable_mix(key, *own);
  }
  return key;
}

OnePerNodeKeys one_per_node_keys(const Cluster& cluster, PodId pod) {
  OnePerNodeKeys keys;
  for (const FilterPlugin* plugin : plugins_for(cluster, pod))
    plugin->add_one_per_node_keys(cluster, pod, keys);
  return keys;
}

int max_copies_on(const Node& node, const OnePerNodeKeys& keys) {
  const auto applies = [&](std::string_view key) { return key.empty() || node.labels.contains(key); };
  return absl::c_any_of(keys, applies) ? 1 : std::numeric_limits<int>::max();
}

bool is_decided_by_arithmetic(const Cluster& cluster, PodId pod) {
  return absl::c_all_of(plugins_for(cluster, pod),
                        [&](const auto& plugin) { return plugin->is_decided_by_arithmetic(cluster, pod); });
}

}  // namespace kubestow::schedule
