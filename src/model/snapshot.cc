#include "model/snapshot.h"

namespace kubestow::inline model {

const NodePool* Snapshot::find_node_pool(std::string_view name) const {
  const auto found = std::ranges::find(node_pools, name, &NodePool::name);
  return found != node_pools.end() ? &*found : nullptr;
}

std::int64_t Snapshot::latest_time() const {
  std::int64_t latest = 0;
  for (const auto& node : nodes)
    latest = std::max({latest, node->created, node->ready_changed, node->heartbeat});
  for (const auto& pod : pods) latest = std::max(latest, pod->created.value_or(0));
  return latest;
}

const Profile* Snapshot::profile_for(const PodSpec& spec) const {
  const std::string_view name = spec.scheduler_name.empty() ? kDefaultScheduler : spec.scheduler_name;
  for (const Profile& profile : profiles) {
    if (profile.scheduler_name == name) return &profile;
  }
  // GKE does not publish the profile that packs nodes, but describes it as preferring the fullest.
  static const std::array<Profile, 3> kBuiltIn = {
      {{.scheduler_name = std::string(kOwnScheduler), .percent_of_nodes_to_score = 100},
       {.scheduler_name = "gke.io/default-scheduler"},
       {.scheduler_name = "gke.io/optimize-utilization-scheduler",
        .fit_strategy = FitStrategy::most_allocated}}};
  const auto* found = std::ranges::find(kBuiltIn, name, &Profile::scheduler_name);
  return found != kBuiltIn.end() ? found : nullptr;
}

}  // namespace kubestow::inline model
