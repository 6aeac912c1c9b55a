#include "simulate/scenario.h"

#include <absl/algorithm/container.h>

namespace kubestow::simulate {

bool ParticipantSpec::has_surplus() const {
  if (!group->can_scale()) return false;
  const PodSet& set = group->set;
  if (group->is_stateful()) {
    return absl::c_any_of(group->pods, [&](const PodPtr& pod) {
      return set.is_surplus(workload::ordinal_of(*pod, set.name).value_or(0), wanted);
    });
  }
  // The extra pods of an unfinished rollout are its surge, which the controller wants.
  if (wanted == set.wanted() && group->is_mid_rollout()) return false;
  return absl::c_count_if(group->pods, [](const PodPtr& pod) { return pod->active(); }) > wanted;
}

bool ParticipantSpec::is_steady() const {
  if (group->is_daemon()) return true;
  const auto runs = [](const PodPtr& pod) { return pod->active() && !pod->node_name.empty(); };
  return absl::c_all_of(group->pods, runs) && std::ssize(group->pods) >= wanted && !has_surplus();
}

std::shared_ptr<const Node> disrupted(const Node& node, Disruption disruption) {
  auto changed = std::make_shared<Node>(node);
  if (disruption == Disruption::outage) {
    for (const TaintEffect effect : {TaintEffect::no_schedule, TaintEffect::no_execute})
      changed->taints.push_back({std::string(kUnreachableTaintKey), "", effect});
  } else {
    changed->cordoned = true;
    changed->taints.push_back({std::string(kCordonTaintKey), "", TaintEffect::no_schedule});
  }
  return changed;
}

bool tolerates_cordon(const Pod& pod) {
  return tolerates(pod.spec->tolerations, {std::string(kCordonTaintKey), "", TaintEffect::no_schedule});
}

bool is_evicted_from_lost_node(const Pod& pod) {
  // The first toleration that matches decides.
  const Taint taint{std::string(kUnreachableTaintKey), "", TaintEffect::no_execute};
  const auto first = absl::c_find_if(pod.spec->tolerations, [&](const Toleration& toleration) {
    return tolerates(std::span(&toleration, 1), taint);
  });
  // The API server gives a pod without such a toleration one that expires.
  return first == pod.spec->tolerations.end() || first->expires;
}

}  // namespace kubestow::simulate
