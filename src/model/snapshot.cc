#include "model/snapshot.h"

namespace kubestow::inline model {

const NodePool* Snapshot::find_node_pool(std::string_view name) const {
  const auto found = std::ranges::find(node_pools, name, &NodePool::name);
  return found != node_pools.end() ? &*found : nullptr;
}

const std::pair<const std::string, DeviceClaim>* Snapshot::device_claim_of(const Pod& pod,
                                                                           const DeviceClaimUse& use) const {
  const auto found =
      devices.claims.find(pod.ns + "/" + pod.status.generated_claims.value_or(use.name, use.claim));
  return found != devices.claims.end() ? &*found : nullptr;
}

const DeviceClaimSpec* Snapshot::device_spec_of(const Pod& pod, const DeviceClaimUse& use) const {
  if (const auto* claim = device_claim_of(pod, use)) return &claim->second.spec;
  const auto found = devices.templates.find(pod.ns + "/" + use.claim_template);
  return found != devices.templates.end() ? &found->second : nullptr;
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
