#include <absl/algorithm/container.h>

#include "schedule/filters/filter.h"

namespace kubestow::schedule {
namespace {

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

}  // namespace

void add_volume_restriction_filter(const IncomingPod& incoming, Filters& filters) {
  std::vector<ClaimId> contested;
  for (const ClaimId id : incoming.cluster.state(incoming.id).claims) {
    const ClaimState& state = incoming.cluster.volumes()[id];
    if ((state.claim.traits.access_modes & access::kReadWriteOncePod) != 0 && state.users > 0)
      contested.push_back(id);
  }
  if (contested.empty() && incoming.spec.disks.empty()) return;
  filters.push_back(std::make_unique<VolumeRestrictionFilter>(incoming, std::move(contested)));
}

}  // namespace kubestow::schedule
