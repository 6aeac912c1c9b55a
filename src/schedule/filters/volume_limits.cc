#include <absl/algorithm/container.h>

#include "model/hashing.h"
#include "schedule/filters/plugin.h"

namespace kubestow::schedule {
namespace {

// The identity of an attached CSI volume. A volume that is not yet provisioned is identified by its claim.
struct Attachment {
  std::string_view driver;
  std::string_view handle;
  ClaimId claim{};

  auto operator<=>(const Attachment&) const = default;
};

bool may_attach(const Cluster& cluster, PodId pod) {
  return !cluster.state(pod).claims.empty() || !cluster.pod(pod).spec->migrated_disks.empty();
}

void collect_attachments(const Cluster& cluster, PodId pod, std::vector<Attachment>& attachments) {
  for (const CsiVolume& disk : cluster.pod(pod).spec->migrated_disks)
    attachments.push_back({disk.driver, disk.handle});
  for (const ClaimId id : cluster.state(pod).claims) {
    const ClaimState& state = cluster.volumes()[id];
    if (const Volume* volume = state.binding.volume) {
      if (!volume->driver.empty()) attachments.push_back({volume->driver, volume->handle});
    } else if (state.storage_class != nullptr) {
      attachments.push_back({state.storage_class->driver, {}, id});
    }
  }
}

void deduplicate(std::vector<Attachment>& attachments) {
  absl::c_sort(attachments);
  attachments.erase(std::unique(attachments.begin(), attachments.end()), attachments.end());
}

// A filter that rejects the nodes on which the pod's volumes would exceed a CSI driver's attachment limit.
class VolumeLimitFilter final : public NodeLocalFilter {
 public:
  explicit VolumeLimitFilter(const IncomingPod& incoming)
      : NodeLocalFilter(incoming.cluster), pod_(incoming.id) {}

  Reasons check(NodeId id) override {
    const Node& node = cluster().nodes()[id];
    if (const std::vector<std::string>& required = cluster().volumes().storage().drivers_required_on_node;
        !required.empty() && node.csi.drivers) {
      std::vector<Attachment> own;
      collect_attachments(cluster(), pod_, own);
      for (const Attachment& each : own) {
        const auto driver = absl::c_find(required, each.driver);
        if (driver != required.end() && !absl::c_linear_search(*node.csi.drivers, *driver))
          return {{.code = ReasonCode::driver_not_installed,
                   .index = static_cast<std::uint16_t>(driver - required.begin())}};
      }
    }
    if (node.csi.volume_limits.empty()) return {};
    std::vector<Attachment> in_use;
    for (const PodId holder : holders_on(id)) collect_attachments(cluster(), holder, in_use);
    std::vector<Attachment> added;
    collect_attachments(cluster(), pod_, added);
    std::erase_if(added,
                  [&](const Attachment& attachment) { return absl::c_linear_search(in_use, attachment); });
    for (const Volume* volume : cluster().volumes().attached_to(node.name))
      in_use.push_back({volume->driver, volume->handle});
    deduplicate(in_use);
    deduplicate(added);
    for (const auto& [driver, limit] : node.csi.volume_limits) {
      const auto of_driver = [name = std::string_view(driver)](const Attachment& a) {
        return a.driver == name;
      };
      const auto more = absl::c_count_if(added, of_driver);
      if (more > 0 && absl::c_count_if(in_use, of_driver) + more > limit) return {{ReasonCode::volume_limit}};
    }
    return {};
  }

 private:
  PodId pod_;
};

// kube-scheduler's NodeVolumeLimits plugin, for the limits in CSINode objects.
class VolumeLimitPlugin final : public FilterPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    if (may_attach(incoming.cluster, incoming.id))
      filters.push_back(std::make_unique<VolumeLimitFilter>(incoming));
  }

  [[nodiscard]] Reads reads(const Cluster& cluster, PodId pod) const override {
    return may_attach(cluster, pod) && cluster.nodes().has_volume_limits() ? Reads::conflicting_pods
                                                                           : Reads::node;
  }

  [[nodiscard]] Conflict conflict(const Cluster& cluster, PodId /*pod*/, PodId other) const override {
    return may_attach(cluster, other) ? Conflict::same_node : Conflict::none;
  }

  // Nodes with equal limits are equivalent only while they have no volume attached.
  [[nodiscard]] std::optional<std::uint64_t> node_key(const Cluster& cluster, PodId /*pod*/,
                                                      NodeId id) const override {
    const Node& node = cluster.nodes()[id];
    if (node.csi.volume_limits.empty()) return 0;
    if (!cluster.holders_on(id).empty() || !cluster.volumes().attached_to(node.name).empty())
      return std::nullopt;
    std::uint64_t key = 0;
    for (const auto& [driver, limit] : node.csi.volume_limits)
      key = stable_mix(key, stable_hash(driver, static_cast<std::uint64_t>(limit)));
    return key;
  }
};

}  // namespace

std::unique_ptr<FilterPlugin> make_volume_limit_plugin() { return std::make_unique<VolumeLimitPlugin>(); }

}  // namespace kubestow::schedule
