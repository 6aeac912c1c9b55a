#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/findings/kinds.h"
#include "model/phrases.h"
#include "workload/node_eligibility.h"

namespace kubestow::advise {
namespace {

// A preference of a pod for separate hosts from its own replicas.
struct HostPreference {
  const StatedRule* rule;
  int per_node;  // how many replicas may share a node while it holds
};

// Returns the strictest such preference. If the pods have a hard rule that is as strict, the preference adds
// nothing, and the result is empty.
std::optional<HostPreference> host_preference_of(const PodTemplateRef& pod_template,
                                                 const Snapshot& snapshot) {
  std::optional<HostPreference> strictest;
  for (const StatedRule& rule : pod_template.rules) {
    if (rule.topology_key != label::kHostname || rule.kind == StatedRule::Kind::affinity ||
        !counts(rule, *pod_template.example, snapshot))
      continue;
    int per_node = 1;
    for (const SpreadConstraint& each : pod_template.written().spread) {
      if (rule.kind == StatedRule::Kind::spread && each.topology_key == rule.topology_key &&
          each.hard == rule.hard)
        per_node = each.max_skew;
    }
    if (!strictest ||
        std::pair(per_node, !rule.hard) < std::pair(strictest->per_node, !strictest->rule->hard))
      strictest = {&rule, per_node};
  }
  return strictest && !strictest->rule->hard ? strictest : std::nullopt;
}

std::vector<Finding> find_preference_buys_nodes(CheckContext& context) {
  std::vector<Finding> findings;
  const Snapshot& snapshot = context.snapshot();
  if (snapshot.node_pools.empty()) return findings;
  const capacity::Catalog& catalog = context.baseline().catalog();
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (pod_template.set == nullptr || pod_template.example->is_daemon()) continue;
    const std::optional<HostPreference> preference = host_preference_of(pod_template, snapshot);
    if (!preference) continue;
    const PodSpec& spec = *pod_template.example->spec;
    const auto eligibility = workload::NodeEligibility::for_scheduler(spec, snapshot.profile_for(spec));
    const auto offering = absl::c_find_if(catalog.offerings, [&](const capacity::Offering& each) {
      return catalog.groups[each.group].pool != nullptr && eligibility.admits(each.prototype);
    });
    const int replicas = context.most_replicas(pod_template);
    const int nodes = (replicas - 1) / preference->per_node + 1;
    const auto existing =
        absl::c_count_if(snapshot.nodes, [&](const auto& node) { return eligibility.admits(*node); });
    // Up to three replicas on separate nodes are what such a preference is usually written for.
    constexpr int kUsualNodes = 3;
    if (offering == catalog.offerings.end() || nodes <= std::max<std::int64_t>(existing, kUsualNodes))
      continue;
    findings.push_back(
        {pod_template.workload, preference->rule->source,
         fmt::format(
             "Karpenter treats the preference for separate hosts as a requirement, so {} take {}, where the "
             "pods can use {} today",
             counted(replicas, "replica"), counted(nodes, "node"), existing),
         "Whenever replicas are pending it launches those nodes, however small the pods, and never "
         "consolidates them.",
         "Spread over zones instead, or over hosts with a larger maxSkew, or run Karpenter with "
         "PREFERENCE_POLICY=Ignore."});
  }
  return findings;
}

}  // namespace

const FindingKind kPreferenceBuysNodes = {"preference-buys-nodes", Severity::warning,
                                          "Karpenter launches a node for each replica to meet a preference",
                                          find_preference_buys_nodes};

}  // namespace kubestow::advise
