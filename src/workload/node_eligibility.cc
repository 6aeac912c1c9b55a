#include "workload/node_eligibility.h"

#include <absl/algorithm/container.h>

namespace kubestow::workload {

bool tolerates_cordons(const PodSpec& spec) {
  static const Taint kCordon = {std::string(kCordonTaintKey), "", TaintEffect::no_schedule};
  return tolerates(spec.tolerations, kCordon);
}

NodeEligibility NodeEligibility::for_scheduler(const PodSpec& spec, const Profile* profile) {
  const auto runs = [&](const char* plugin) { return profile == nullptr || profile->runs_filter(plugin); };
  NodeEligibility eligibility{.avoids_cordons = runs("NodeUnschedulable") && !tolerates_cordons(spec)};
  if (runs("TaintToleration")) eligibility.tolerations = spec.tolerations;
  if (!runs("NodeAffinity")) return eligibility;
  eligibility.required = spec.required_nodes();
  if (profile != nullptr && profile->added_affinity.required)
    eligibility.enforced = &*profile->added_affinity.required;
  return eligibility;
}

NodeEligibility NodeEligibility::for_spread(const PodSpec& spec, const SpreadConstraint& constraint) {
  NodeEligibility eligibility;
  if (constraint.honor_node_affinity) eligibility.required = spec.required_nodes();
  if (constraint.honor_taints) eligibility.tolerations = spec.tolerations;
  return eligibility;
}

NodeEligibility NodeEligibility::for_daemon(const DaemonTemplate& daemon) {
  return {.required = daemon.nodes, .tolerations = daemon.prototype.spec->tolerations};
}

bool NodeEligibility::selects(const Node& node) const {
  return (!required || required->matches(node.name, node.labels)) &&
         (enforced == nullptr || enforced->matches(node.name, node.labels));
}

bool NodeEligibility::admits(const Node& node) const {
  const auto keeps_off = [&](const Taint& taint) { return tolerations && repels(taint, *tolerations); };
  return selects(node) && absl::c_none_of(node.taints, keeps_off) && !(avoids_cordons && node.cordoned);
}

}  // namespace kubestow::workload
