#include "schedule/volume_ledger.h"

#include <absl/algorithm/container.h>

namespace kubestow::schedule {

VolumeLedger::VolumeLedger(const Storage& storage) : storage_(storage) {
  for (const Volume& volume : storage.volumes) {
    volumes_[volume.name] = &volume;
    if (volume.reserved_for.empty()) {
      unreserved_.push_back(&volume);
    } else {
      reserved_[volume.reserved_for] = &volume;
    }
  }
  absl::c_sort(unreserved_, [](const Volume* a, const Volume* b) {
    return a->traits.size == b->traits.size ? a->name < b->name : a->traits.size < b->traits.size;
  });
  for (const VolumeClaim& claim : storage.claims) {
    if (!storage.provisions_any_claim) add(claim, true);
  }
  for (const VolumeAttachment& attachment : storage.attachments) {
    const auto volume = volumes_.find(attachment.volume);
    // kube-scheduler does not translate the volume of a VolumeAttachment, so an in-tree one never counts.
    if (volume != volumes_.end() && !volume->second->migration)
      attachments_[attachment.node].push_back(volume->second);
  }
}

ClaimId VolumeLedger::add(VolumeClaim claim, bool exists) {
  static const StorageClass kAssumed = {
      .name = "assumed", .provisioner = "assumed", .waits_for_consumer = true};
  const StorageClass* storage_class = storage_.provisions_any_claim ? &kAssumed : storage_.class_of(claim);
  ClaimBinding binding{nullptr, claim.selected_node};
  const auto volume = volumes_.find(claim.volume_name);
  if (claim.bind_completed && volume != volumes_.end()) binding.volume = volume->second;
  const std::string name = claim.ns + "/" + claim.name;
  const ClaimId id = by_name_[name] = claims_.add({std::move(claim), exists, storage_class, {}, 0});
  rebind(id, std::move(binding));
  return id;
}

std::vector<ClaimId> VolumeLedger::resolve(const Pod& pod) {
  std::vector<ClaimId> claims;
  for (const ClaimUse& use : pod.claims) {
    // On an assumed cluster, a claim restricts nothing until it has been provisioned somewhere. Only claims
    // that are created for a pod from a template are provisioned, so the others are left out.
    if (storage_.provisions_any_claim && !use.created_from) continue;
    const auto known = by_name_.find(pod.ns + "/" + use.name);
    if (known != by_name_.end()) {
      if (!absl::c_linear_search(claims, known->second)) claims.push_back(known->second);
      continue;
    }
    VolumeClaim claim = use.created_from ? *use.created_from : VolumeClaim{};
    claim.ns = pod.ns;
    claim.name = use.name;
    claims.push_back(add(std::move(claim), use.created_from != nullptr));
  }
  return claims;
}

ClaimBinding VolumeLedger::rebind(ClaimId claim, ClaimBinding binding) {
  taken_.erase(claims_[claim].binding.volume);
  if (binding.volume != nullptr) taken_.insert(binding.volume);
  return std::exchange(claims_[claim].binding, std::move(binding));
}

std::vector<const Volume*> VolumeLedger::volumes_for(ClaimId claim) const {
  const VolumeClaim& wanted = claims_[claim].claim;
  const auto reserved = reserved_.find(wanted.ns + "/" + wanted.name);
  if (reserved != reserved_.end() && reserved->second->available && reserved->second->suits(wanted)) {
    return {reserved->second};
  }
  std::vector<const Volume*> volumes;
  absl::c_copy_if(unreserved_, std::back_inserter(volumes),
                  [&](const Volume* volume) { return !taken_.contains(volume) && volume->suits(wanted); });
  return volumes;
}

std::span<const Volume* const> VolumeLedger::attached_to(const std::string& node) const {
  const auto found = attachments_.find(node);
  return found != attachments_.end() ? std::span(found->second) : std::span<const Volume* const>();
}

}  // namespace kubestow::schedule
