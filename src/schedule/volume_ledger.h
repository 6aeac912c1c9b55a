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

// The part of a claim's state that placing a pod can change: its volume, or the node for which a volume will
// be provisioned.
struct ClaimBinding {
  const Volume* volume = nullptr;
  std::string selected_node;
};

// A PersistentVolumeClaim in a Cluster, with its current binding.
struct ClaimState {
  VolumeClaim claim;
  bool exists = true;  // false if a pod names the claim, but it is not in the input and nothing creates it
  const StorageClass* storage_class = nullptr;
  ClaimBinding binding;
  int users = 0;  // the number of bound pods that use the claim

  // Whether the claim is bound to a volume. That volume may be missing from the input.
  [[nodiscard]] bool bound() const {
    return binding.volume != nullptr || (claim.bind_completed && !claim.volume_name.empty());
  }
  // Whether the claim is unbound and gets its volume when its pod is placed, as under WaitForFirstConsumer.
  [[nodiscard]] bool waits_for_pod() const {
    return !bound() && claim.volume_name.empty() && storage_class != nullptr &&
           (storage_class->waits_for_consumer || claim.assumed_to_follow_pod);
  }
};

// The record of the claims that pods use, and of the PersistentVolumes that those claims have taken. The
// Storage must outlive it.
class VolumeLedger {
 public:
  explicit VolumeLedger(const Storage& storage);

  // Returns the claims that affect the pod's placement, and creates those that a controller would create.
  std::vector<ClaimId> resolve(const Pod& pod);
  // Sets the claim's binding, and returns the previous one.
  ClaimBinding rebind(ClaimId claim, ClaimBinding binding);
  void count_user(ClaimId claim, int sign) { claims_[claim].users += sign; }

  const ClaimState& operator[](ClaimId claim) const { return claims_[claim]; }
  [[nodiscard]] const Storage& storage() const { return storage_; }
  // Returns the existing volumes that a waiting claim could take, in the order in which kube-scheduler tries
  // them.
  [[nodiscard]] std::vector<const Volume*> volumes_for(ClaimId claim) const;
  // Returns the volumes that VolumeAttachment objects attach to the node.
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
