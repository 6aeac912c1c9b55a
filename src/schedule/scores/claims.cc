#include <absl/algorithm/container.h>

#include <cmath>

#include "schedule/device_allocator.h"
#include "schedule/filters/volume_binding.h"
#include "schedule/scores/score.h"

namespace kubestow::schedule {
namespace {

// kube-scheduler's DynamicResources score, which prefers the nodes on which earlier subrequests can be met.
class DeviceScore final : public RuleScore {
 public:
  DeviceScore(const Cluster& cluster, PodId pod)
      : cluster_(cluster), claims_(cluster.device_claims_of(pod)) {}

  bool rate(const NodeSet& feasible, NodeClasses& classes) override {
    std::map<int, NodeSet> by_preference;
    feasible.for_each([&](NodeId node) {
      by_preference[allocate_devices(cluster_.devices(), claims_, cluster_.nodes()[node], node).preference]
          .insert(node);
    });
    for (const auto& [preference, nodes] : by_preference) classes.add(nodes, preference);
    const int highest = by_preference.empty() ? 0 : by_preference.rbegin()->first;
    for (NodeClass& each : classes.all())
      each.scores[ScorePlugin::devices] = highest == 0 ? 0 : 100 * static_cast<int>(each.raw) / highest;
    return true;
  }

 private:
  const Cluster& cluster_;
  std::vector<DeviceClaimId> claims_;
};

// kube-scheduler's VolumeBinding score, which prefers the nodes on which the pod's claims leave the most
// storage free.
class StorageScore final : public NodeScore {
 public:
  StorageScore(Cluster& cluster, PodId pod) : scores_(cluster.nodes().slot_count()) {
    for (const auto& [node, by_class] : storage_use_of_waiting_claims(cluster, pod)) {
      double sum = 0;
      for (const auto& [name, use] : by_class)
        sum +=
            use.capacity > 0
                ? static_cast<double>(100 - std::min<std::int64_t>(100, use.requested * 100 / use.capacity))
                : 0;
      scores_[index_of(node)] = static_cast<int>(std::lround(sum / static_cast<double>(by_class.size())));
    }
  }

  void add_to(std::int32_t* scores, kernel::Range range, int weight) const override {
    for (std::size_t node = range.begin; node < std::min(range.end, scores_.size()); ++node)
      scores[node] += weight * scores_[node];
  }
  [[nodiscard]] bool is_all_zero() const { return absl::c_count(scores_, 0) == std::ssize(scores_); }

 private:
  std::vector<int> scores_;  // by node
};

}  // namespace

std::unique_ptr<RuleScore> make_devices_score(const IncomingPod& incoming) {
  const Cluster& cluster = incoming.cluster;
  const auto has_subrequests = [&](DeviceClaimId claim) {
    return absl::c_any_of(cluster.devices()[claim].spec->requests,
                          std::mem_fn(&DeviceRequest::has_subrequests));
  };
  if (!cluster.snapshot().version.has(Feature::scores_first_available) ||
      absl::c_none_of(cluster.device_claims_of(incoming.id), has_subrequests))
    return nullptr;
  return std::make_unique<DeviceScore>(cluster, incoming.id);
}

std::unique_ptr<NodeScore> make_storage_score(const IncomingPod& incoming) {
  if (!incoming.cluster.snapshot().version.has(Feature::scores_storage_capacity) ||
      incoming.cluster.state(incoming.id).claims.empty())
    return nullptr;
  auto score = std::make_unique<StorageScore>(incoming.cluster, incoming.id);
  if (score->is_all_zero()) return nullptr;
  return score;
}

}  // namespace kubestow::schedule
