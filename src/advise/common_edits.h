#pragma once

#include <string>

#include "advise/check_context.h"
#include "advise/edit.h"

// The edits that several findings or remedies propose. One that serves a single finding is in that finding's
// file. Each PodTemplateRef here needs a set.
namespace kubestow::advise {

inline constexpr const char* kSpreadPointer = "/topologySpreadConstraints";

// Sets a field in the DoNotSchedule constraint on this topology key, or in all of them if the key is empty.
Edit set_in_hard_spread(const PodSpecLocation& where, const std::string& field, const Json& value,
                        const std::string& topology_key);
// These two leave the nodes that the pod cannot use out of those constraints' domains.
Edit honor_taints(const PodSpecLocation& where, const std::string& topology_key = "");
Edit honor_node_affinity(const PodSpecLocation& where, const std::string& topology_key = "");

// Adds a Deployment's revision label to the matchLabelKeys of each rule in the list, so that new pods do not
// count old ones. `what` names the rules in the summary.
Edit count_per_revision(const PodTemplateRef& pod_template, const std::string& list, const char* what);
Edit spread_per_revision(const PodTemplateRef& pod_template);

// Sets maxUnavailable to 1, so that a rollout can free room before it needs any.
Edit let_old_pods_go_first(const PodTemplateRef& pod_template, bool without_surge);

// Replaces each required anti-affinity term that selects only the workload's own pods by a spread constraint.
Edit spread_for_anti_affinity(const PodTemplateRef& pod_template, const CheckContext& context);

// Gives the rule a selector that picks the workload's own pods.
Edit select_own_pods(const PodTemplateRef& pod_template, const StatedRule& rule, std::string tradeoff = "");

}  // namespace kubestow::advise
