#include <absl/algorithm/container.h>

#include "schedule/filters/plugin.h"

namespace kubestow::schedule {
namespace {

bool is_exclusive(const Cluster& cluster, ClaimId claim) {
  return (cluster.volumes()[claim].claim.traits.access_modes & access::kReadWriteOncePod) != 0;
}

// A filter that rejects the nodes on which a pod has a conflicting mount of an inline disk. It rejects every
// node while a claim in `contested`, the pod's ReadWriteOncePod claims that are in use, keeps its user.
class VolumeRestrictionFilter final : public NodeLocalFilter {
 public:
  VolumeRestrictionFilter(const IncomingPod& incoming, std::vector<ClaimId> contested)
      : NodeLocalFilter(incoming.cluster),
        disks_(incoming.spec.disks),
        contested_(std::move(contested)),
        conflicts_(static_cast<int>(contested_.size())) {}

  Reasons check(NodeId node) override {
    const auto clash = [](const InlineDisk& a, const InlineDisk& b) {
      return a.identity == b.identity && !(a.shareable && b.shareable);
    };
    for (const PodId holder : holders_on(node)) {
      const std::vector<InlineDisk>& held = cluster().pod(holder).spec->disks;
      if (absl::c_find_first_of(held, disks_, clash) != held.end()) return {{ReasonCode::disk_in_use}};
    }
    return conflicts_ > 0 ? Reasons{{ReasonCode::exclusive_claim_in_use}} : Reasons{};
  }

  void suppose(const Change& change) override {
    NodeLocalFilter::suppose(change);
    for (const ClaimId claim : cluster().state(change.pod).claims) {
      if (absl::c_linear_search(contested_, claim)) conflicts_ += change.sign;
    }
  }

 private:
  const std::vector<InlineDisk>& disks_;
  std::vector<ClaimId> contested_;
  int conflicts_;
};

// kube-scheduler's VolumeRestrictions plugin: an inline disk is mounted once on a node, and a
// ReadWriteOncePod claim once in the cluster.
class VolumeRestrictionPlugin final : public FilterPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    std::vector<ClaimId> contested;
    for (const ClaimId id : incoming.cluster.state(incoming.id).claims) {
      if (is_exclusive(incoming.cluster, id) && incoming.cluster.volumes()[id].users > 0)
        contested.push_back(id);
    }
    if (contested.empty() && incoming.spec.disks.empty()) return;
    filters.push_back(std::make_unique<VolumeRestrictionFilter>(incoming, std::move(contested)));
  }

  [[nodiscard]] Reads reads(const Cluster& cluster, PodId pod) const override {
    const auto exclusive = [&](ClaimId claim) { return is_exclusive(cluster, claim); };
    return cluster.pod(pod).spec->disks.empty() && absl::c_none_of(cluster.state(pod).claims, exclusive)
               ? Reads::node
               : Reads::conflicting_pods;
  }

  [[nodiscard]] Conflict conflict(const Cluster& cluster, PodId pod, PodId other) const override {
    for (const ClaimId claim : cluster.state(pod).claims) {
      if (is_exclusive(cluster, claim) && absl::c_linear_search(cluster.state(other).claims, claim))
        return Conflict::any_node;
    }
    return cluster.pod(pod).spec->disks.empty() || cluster.pod(other).spec->disks.empty()
               ? Conflict::none
               : Conflict::same_node;
  }

  // All passing nodes are equivalent. A clash involves just two pods, so the pods that are already on a
  // passing node cannot contribute to a later clash with this pod.
  [[nodiscard]] std::optional<std::uint64_t> node_key(const Cluster& /*cluster*/, PodId /*pod*/,
                                                      NodeId /*node*/) const override {
    return 0;
  }

  [[nodiscard]] bool is_decided_by_arithmetic(const Cluster& /*cluster*/, PodId /*pod*/) const override {
    return true;
  }
};

}  // namespace

std::unique_ptr<FilterPlugin> make_volume_restriction_plugin() {
  return std::make_unique<VolumeRestrictionPlugin>();
}

}  // namespace kubestow::schedule
