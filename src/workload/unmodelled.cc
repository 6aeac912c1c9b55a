#include "workload/unmodelled.h"

#include <absl/algorithm/container.h>

#include <array>

namespace kubestow::workload {
namespace {

bool has_in_tree_class(const VolumeClaim& claim, const Storage& storage) {
  static constexpr std::array<std::string_view, 4> kProvisioners = {
      "kubernetes.io/aws-ebs", "kubernetes.io/gce-pd", "kubernetes.io/azure-disk", "kubernetes.io/cinder"};
  const StorageClass* storage_class = storage.class_of(claim);
  return storage_class != nullptr && absl::c_linear_search(kProvisioners, storage_class->provisioner);
}

// Whether some node could reach the lowest limit on attached volumes, if it got every pending pod and each
// volume counted.
bool may_reach_attachment_limit(const Snapshot& snapshot) {
  std::optional<int> lowest;
  for (const auto& node : snapshot.nodes) {
    for (const auto& [driver, most] : node->volume_limits) lowest = std::min(most, lowest.value_or(most));
  }
  if (!lowest) return false;
  absl::flat_hash_map<std::string, std::int64_t> volumes;
  for (const auto& pod : snapshot.pods) {
    const std::size_t count =
        pod->claims.size() + pod->spec->disks.size() + (pod->spec->mounts_in_tree_disk ? 1 : 0);
    if (count > 0) volumes[pod->node_name] += static_cast<std::int64_t>(count);
  }
  const std::int64_t pending = std::exchange(volumes[""], 0);
  return absl::c_any_of(volumes, [&](const auto& node) { return node.second + pending >= *lowest; });
}

}  // namespace

std::string_view describe(UnmodelledRequirement requirement) {
  switch (requirement) {
    case UnmodelledRequirement::device_claims:
      return "dynamic resource claims, which are not modelled";
    case UnmodelledRequirement::unknown_field:
      return "a field that Kubernetes 1.34 does not have";
    case UnmodelledRequirement::in_tree_disk:
      return "an in-tree cloud disk, whose attachment limit is not modelled";
    case UnmodelledRequirement::none:
      break;
  }
  return "";
}

UnmodelledRequirement unmodelled_field(const Pod& pod) {
  if (pod.spec->claims_devices) return UnmodelledRequirement::device_claims;
  // An API server of this version drops an unknown field, so one that was stored is from a newer version.
  if (pod.has_unknown_field && pod.stored) return UnmodelledRequirement::unknown_field;
  return pod.spec->mounts_in_tree_disk ? UnmodelledRequirement::in_tree_disk : UnmodelledRequirement::none;
}

UnmodelledIndex::UnmodelledIndex(const Snapshot& snapshot)
    : snapshot_(snapshot), may_reach_attachment_limit_(may_reach_attachment_limit(snapshot)) {
  const Storage& storage = snapshot.storage;
  absl::flat_hash_map<std::string_view, const Volume*> volumes;
  for (const Volume& volume : storage.volumes) volumes[volume.name] = &volume;
  for (const VolumeClaim& claim : storage.claims) {
    const auto volume = claim.bind_completed ? volumes.find(claim.volume_name) : volumes.end();
    is_in_tree_by_claim_[claim.ns + "/" + claim.name] =
        volume != volumes.end() ? volume->second->in_tree : has_in_tree_class(claim, storage);
  }
}

bool UnmodelledIndex::is_in_tree(const Pod& pod, const ClaimUse& use) const {
  if (snapshot_.storage.provisions_any_claim) return false;
  const auto known = is_in_tree_by_claim_.find(pod.ns + "/" + use.name);
  if (known != is_in_tree_by_claim_.end()) return known->second;
  return use.created_from && has_in_tree_class(*use.created_from, snapshot_.storage);
}

PodBlockerPtr UnmodelledIndex::blocker_of(const Pod& pod) const {
  const Unmodelled unmodelled = may_reach_attachment_limit_ ? of(pod) : Unmodelled{unmodelled_field(pod)};
  if (may_reach_attachment_limit_ ? !unmodelled.has_requirement() : !unmodelled.concerns_empty_nodes())
    return nullptr;
  return make_blocker(
      unmodelled.requirement == UnmodelledRequirement::device_claims ? PodBlocker::Kind::device
                                                                     : PodBlocker::Kind::unmodelled,
      "whether it fits is unknown, as it has " + std::string(describe(unmodelled.requirement)));
}

Unmodelled UnmodelledIndex::of(const Pod& pod) const {
  Unmodelled unmodelled{unmodelled_field(pod), snapshot_.profile_for(*pod.spec) == nullptr};
  if (!unmodelled.has_requirement() &&
      absl::c_any_of(pod.claims, [&](const ClaimUse& use) { return is_in_tree(pod, use); }))
    unmodelled.requirement = UnmodelledRequirement::in_tree_disk;
  return unmodelled;
}

}  // namespace kubestow::workload
