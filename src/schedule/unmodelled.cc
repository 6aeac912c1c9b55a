#include "schedule/unmodelled.h"

#include <absl/algorithm/container.h>

namespace kubestow::schedule {
namespace {

bool is_in_tree(const ClaimState& state) {
  if (state.binding.volume != nullptr) return state.binding.volume->in_tree;
  static constexpr std::array<std::string_view, 4> kProvisioners = {
      "kubernetes.io/aws-ebs", "kubernetes.io/gce-pd", "kubernetes.io/azure-disk", "kubernetes.io/cinder"};
  return state.storage_class != nullptr &&
         absl::c_linear_search(kProvisioners, state.storage_class->provisioner);
}

}  // namespace

std::string unmodelled_requirement(const Cluster& cluster, PodId pod) {
  const Pod& written = cluster.pod(pod);
  if (written.spec->claims_devices) return "dynamic resource claims, which are not modelled";
  if (written.has_unknown_field && written.stored) return "a field that Kubernetes 1.34 does not have";
  const auto claims_in_tree = [&](ClaimId claim) { return is_in_tree(cluster.volumes()[claim]); };
  if (written.spec->mounts_in_tree_disk || absl::c_any_of(cluster.state(pod).claims, claims_in_tree))
    return "an in-tree cloud disk, whose attachment limit is not modelled";
  return "";
}

}  // namespace kubestow::schedule
