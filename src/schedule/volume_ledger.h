#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <span>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/pod.h"
#include "model/storage.h"

namespace kubestow::schedule {

// What placing a pod can change about a claim.
struct ClaimBinding {
  const Volume* volume = nullptr;
  std::string selected_node;
};

struct ClaimState {
  VolumeClaim claim;
  bool exists = true;
  const StorageClass* storage_class = nullptr;
  ClaimBinding binding;
  int users = 0;  // bound pods

  // Bound to a volume, which may be missing from the input.
  [[nodiscard]] bool bound() const {
    return binding.volume != nullptr || (claim.bind_completed && !claim.volume_name.empty());
  }
  [[nodiscard]] bool waits_for_pod() const {
    return !bound() && claim.volume_name.empty() && storage_class != nullptr &&
           (storage_class->waits_for_consumer || claim.assumed_to_follow_pod);
  }
};

// The claims that pods use, and which volumes they have taken.
class VolumeLedger {
 public:
  explicit VolumeLedger(const Storage& storage);

  // The claims that bear on the pod's placement. Creates those that a controller would.
  std::vector<ClaimId> resolve(const Pod& pod);
  // Returns the binding that it replaces.
  ClaimBinding rebind(ClaimId claim, ClaimBinding binding);
  void count_user(ClaimId claim, int sign) { claims_[claim].users += sign; }

  const ClaimState& operator[](ClaimId claim) const { return claims_[claim]; }
  [[nodiscard]] const Storage& storage() const { return storage_; }
  // Those that a waiting claim could take, in the order in which the scheduler tries them.
  [[nodiscard]] std::vector<const Volume*> volumes_for(ClaimId claim) const;
  // Those that VolumeAttachment objects hold on the node.
  [[nodiscard]] std::span<const Volume* const> attached_to(const std::string& node) const;

 private:
  ClaimId add(VolumeClaim claim, bool exists);

  const Storage& storage_;
  IdVector<ClaimId, ClaimState> claims_;
  absl::flat_hash_map<std::string, ClaimId> by_name_;
  absl::flat_hash_map<std::string, const Volume*> volumes_;
  absl::flat_hash_map<std::string, const Volume*> reserved_;
  std::vector<const Volume*> unreserved_;  // smallest first
  absl::flat_hash_set<const Volume*> taken_;
  absl::flat_hash_map<std::string, std::vector<const Volume*>> attachments_;
};

}  // namespace kubestow::schedule
