#pragma once

#include <absl/container/flat_hash_map.h>

#include "model/ids.h"
#include "model/snapshot.h"

namespace kubestow::schedule {

enum class DeviceClaimId : std::uint32_t {};

// The identity of a device. A planned node shares the slices of an example, so its id tells its devices
// apart.
struct DeviceKey {
  const Device* device = nullptr;
  std::optional<NodeId> planned_node;

  bool operator==(const DeviceKey&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const DeviceKey& key) {
    return H::combine(std::move(hash), key.device, hashed(key.planned_node));
  }
};

// A claim's allocation, with the devices that it keeps from other claims.
struct Allocation {
  DeviceAllocation status;
  std::vector<DeviceKey> taken;
};
using AllocationPtr = std::shared_ptr<const Allocation>;

// A ResourceClaim in a Cluster: one from the input, or one that a template will make for a pod.
struct DeviceClaimState {
  std::string name;                       // namespace/name
  const DeviceClaimSpec* spec = nullptr;  // null if there is neither a claim nor a template
  const DeviceClaim* stored = nullptr;    // null for a claim that is yet to be made
  AllocationPtr allocation;               // null while it has none
  AllocationPtr observed;                 // the allocation that it has in the input
  int users = 0;                          // the number of bound pods that use it
  bool is_held = false;                   // whether it stays allocated without them
};

// The record of the ResourceClaims that pods use, and of the devices that those have taken. The snapshot must
// outlive it.
class DeviceLedger {
 public:
  explicit DeviceLedger(const Snapshot& snapshot);

  // Returns the pod's claims, and makes those that come from templates.
  std::vector<DeviceClaimId> resolve(const Pod& pod);
  // Removes the claims that the latest call of resolve() has made.
  void forget(const std::vector<DeviceClaimId>& claims);
  // Sets the claim's allocation, and returns the previous one.
  AllocationPtr reallocate(DeviceClaimId claim, AllocationPtr allocation);
  void count_user(DeviceClaimId claim, int sign) { claims_[claim].users += sign; }

  const DeviceClaimState& operator[](DeviceClaimId claim) const { return claims_[claim]; }
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] bool is_in_use(const DeviceKey& device) const { return users_.contains(device); }
  // Returns the slices that the node can reach, pool by pool.
  [[nodiscard]] std::vector<const DeviceSlice*> slices_within_reach(const Node& node) const;
  [[nodiscard]] bool has_shared_slices() const { return !shared_slices_.empty(); }
  // Returns whether the choice may take the device, or nothing if a selector fails. The results are cached.
  [[nodiscard]] std::optional<bool> selects(const DeviceChoice& choice, const Device& device) const;

 private:
  const Snapshot& snapshot_;
  IdVector<DeviceClaimId, DeviceClaimState> claims_;
  absl::flat_hash_map<const DeviceClaim*, DeviceClaimId> stored_ids_;
  absl::flat_hash_map<DeviceKey, int> users_;
  std::vector<const DeviceSlice*> shared_slices_;
  mutable absl::flat_hash_map<std::pair<const DeviceChoice*, const Device*>, std::optional<bool>> selections_;
};

}  // namespace kubestow::schedule
