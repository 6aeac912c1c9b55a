#include "advise/fix/independent_workloads.h"

namespace kubestow::advise {

IndependentWorkloads::IndependentWorkloads(const simulate::Baseline& baseline) {
  if (!baseline.snapshot().has_assumed_nodes()) return;
  for (const simulate::ReplicaGroup& group : baseline.replica_groups()) {
    if (group.pods.empty() && group.can_scale() && !group.owner->owner &&
        (group.owner->kind == "Deployment" || group.owner->kind == "StatefulSet"))
      components_[group.workload] = baseline.components()[group.index];
  }
  for (const simulate::ReplicaGroup& group : baseline.replica_groups())
    components_.erase(group.set.paths.template_holder);
}

bool IndependentWorkloads::can_leave_out(const Workload& other, const std::string& workload) const {
  const auto found = components_.find(other.full_name());
  return found != components_.end() && found->second != components_.at(workload);
}

}  // namespace kubestow::advise
