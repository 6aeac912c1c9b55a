#pragma once

#include <string>

#include "advise/check_context.h"
#include "advise/edit.h"

// The edits that several findings or remedies propose. An edit that serves a single finding is in that
// finding's file. Every PodTemplateRef passed here must have a non-null `set`.
namespace kubestow::advise {

inline constexpr const char* kSpreadPointer = "/topologySpreadConstraints";

// Sets a field in the DoNotSchedule constraint on this topology key, or in all of them if the key is empty.
Edit set_in_hard_spread(const PodSpecLocation& where, const std::string& field, const Json& value,
                        const std::string& topology_key);
// These two set nodeTaintsPolicy or nodeAffinityPolicy to Honor, so that the DoNotSchedule constraints leave
// out the nodes that the pod cannot use. An empty `topology_key` means all such constraints.
Edit honor_taints(const PodSpecLocation& where, const std::string& topology_key = "");
Edit honor_node_affinity(const PodSpecLocation& where, const std::string& topology_key = "");

// Adds a Deployment's revision label to the matchLabelKeys of each rule in `list`, so that new pods do not
// count old ones. `list` is a JSON pointer below the pod spec, and `what` names the rules in the summary.
Edit count_per_revision(const PodTemplateRef& pod_template, const std::string& list, const char* what);
// Applies count_per_revision() to the topology spread constraints.
Edit spread_per_revision(const PodTemplateRef& pod_template);

// Sets maxUnavailable to 1, so that a rollout can free room before it needs any. With `without_surge`, and
// always for a DaemonSet, it also sets maxSurge to 0. It changes nothing in a workload that does not surge.
Edit let_old_pods_go_first(const PodTemplateRef& pod_template, bool without_surge);

// Replaces each required anti-affinity term that selects only the workload's own pods by a spread constraint.
Edit spread_for_anti_affinity(const PodTemplateRef& pod_template, const CheckContext& context);

// Gives the rule a selector that picks the workload's own pods. It changes nothing if there is no such
// selector.
Edit select_own_pods(const PodTemplateRef& pod_template, const StatedRule& rule, std::string tradeoff = "");

// Gives the PodDisruptionBudget with this Kind/namespace/name maxUnavailable: 1, in place of any other limit.
Edit allow_one_eviction(const std::string& budget);

}  // namespace kubestow::advise
