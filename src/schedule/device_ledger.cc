#include "schedule/device_ledger.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "workload/devices.h"

namespace kubestow::schedule {

DeviceLedger::DeviceLedger(const Snapshot& snapshot) : snapshot_(snapshot) {
  absl::flat_hash_map<std::tuple<std::string_view, std::string_view, std::string_view>, const Device*>
      devices;
  for (const DeviceSlicePtr& slice : snapshot.devices.slices) {
    if (slice->node_name.empty()) shared_slices_.push_back(slice.get());
    for (const Device& device : slice->devices) devices[{slice->driver, slice->pool, device.name}] = &device;
  }
  if (snapshot.devices.claims.empty()) return;
  absl::flat_hash_set<std::string> bound_pods;
  for (const auto& pod : snapshot.pods) {
    if (!pod->spec->device_claims.empty() && !pod->node_name.empty()) bound_pods.insert(pod->full_name());
  }
  for (const auto& [name, claim] : snapshot.devices.claims) {
    const std::string ns = name.substr(0, name.find('/') + 1);
    const bool has_other_consumer = absl::c_any_of(
        claim.reserved_for, [&](const std::string& pod) { return !bound_pods.contains(ns + pod); });
    const DeviceClaimId id = stored_ids_[&claim] =
        claims_.add({.name = name,
                     .spec = &claim.spec,
                     .stored = &claim,
                     .is_held = has_other_consumer || snapshot.devices.keeps_allocations});
    if (!claim.allocation) continue;
    Allocation allocation{*claim.allocation};
    for (const AllocatedDevice& each : claim.allocation->devices) {
      if (const auto found = devices.find({each.driver, each.pool, each.name});
          found != devices.end() && !each.admin_access)
        allocation.taken.push_back({found->second});
    }
    claims_[id].observed = std::make_shared<const Allocation>(std::move(allocation));
    reallocate(id, claims_[id].observed);
  }
}

std::vector<DeviceClaimId> DeviceLedger::resolve(const Pod& pod) {
  std::vector<DeviceClaimId> claims;
  for (const DeviceClaimUse& use : pod.spec->device_claims) {
    if (const std::string* generated = pod.status.generated_claims.find(use.name);
        generated != nullptr && generated->empty())
      continue;
    if (const auto* stored = snapshot_.device_claim_of(pod, use)) {
      if (const DeviceClaimId id = stored_ids_.at(&stored->second); !absl::c_linear_search(claims, id))
        claims.push_back(id);
      continue;
    }
    // The live scheduler waits until the claim has been made.
    const bool is_live = snapshot_.devices.keeps_allocations;
    claims.push_back(claims_.add(
        {pod.full_name() + "-" + use.name, is_live ? nullptr : snapshot_.device_spec_of(pod, use)}));
  }
  // A pod whose claims are not modelled is placed as if it had none. Those that it holds stay allocated.
  if (!claims.empty() && workload::has_unmodelled_devices(pod, snapshot_)) forget(std::exchange(claims, {}));
  return claims;
}

void DeviceLedger::forget(const std::vector<DeviceClaimId>& claims) {
  for (auto made =
           absl::c_count_if(claims, [&](DeviceClaimId claim) { return claims_[claim].stored == nullptr; });
       made > 0; --made)
    claims_.pop_back();
}

AllocationPtr DeviceLedger::reallocate(DeviceClaimId claim, AllocationPtr allocation) {
  AllocationPtr before = std::exchange(claims_[claim].allocation, std::move(allocation));
  if (before) {
    for (const DeviceKey& device : before->taken) {
      if (--users_[device] == 0) users_.erase(device);
    }
  }
  if (const AllocationPtr& now = claims_[claim].allocation) {
    for (const DeviceKey& device : now->taken) ++users_[device];
  }
  return before;
}

std::vector<const DeviceSlice*> DeviceLedger::slices_within_reach(const Node& node) const {
  std::vector<const DeviceSlice*> slices;
  slices.reserve(node.device_slices.size());
  for (const DeviceSlicePtr& slice : node.device_slices) slices.push_back(slice.get());
  absl::c_copy_if(shared_slices_, std::back_inserter(slices), [&](const DeviceSlice* slice) {
    return !slice->nodes || slice->nodes->matches(node.name, node.labels);
  });
  absl::c_stable_sort(slices, [](const DeviceSlice* a, const DeviceSlice* b) {
    return std::tie(a->driver, a->pool) < std::tie(b->driver, b->pool);
  });
  return slices;
}

std::optional<bool> DeviceLedger::selects(const DeviceChoice& choice, const Device& device) const {
  const auto [entry, is_new] = selections_.try_emplace({&choice, &device});
  if (is_new) {
    const DeviceSelector::Result result = workload::selects(choice, device, snapshot_);
    if (const bool* holds = std::get_if<bool>(&result)) entry->second = *holds;
  }
  return entry->second;
}

}  // namespace kubestow::schedule
