#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <set>

#include "advise/common_edits.h"
#include "advise/eligibility.h"
#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

bool could_grow_there(const simulate::Baseline& baseline, const PodSpec& spec, const std::string& key,
                      const std::string& domain) {
  const auto eligibility =
      workload::NodeEligibility::for_scheduler(spec, baseline.snapshot().profile_for(spec));
  return absl::c_any_of(baseline.catalog().offerings, [&](const capacity::Offering& offering) {
    return offering.prototype.labels.value_or(key) == domain && eligibility.admits(offering.prototype);
  });
}

std::vector<Finding> find_unusable_domain(CheckContext& context) {
  std::vector<Finding> findings;
  std::set<std::string> stuck;
  for (const capacity::StuckPod& each : context.plan().pending) stuck.insert(each.pod->workload_name());
  for (const PodTemplateRef& pod_template : context.templates()) {
    const PodSpec& spec = *pod_template.example->spec;
    if (!spec.has_hard_spread() || pod_template.example->is_daemon() ||
        !context.is_asked(pod_template.workload))
      continue;
    schedule::Scheduler& scheduler = context.scheduler();
    auto pod = std::make_shared<Pod>(*pod_template.example);
    // The example's volume claims would tie it to one replica's zone.
    pod->claims.clear();
    const schedule::Cluster::Checkpoint start = scheduler.cluster().checkpoint();
    const std::vector<UnusableDomain> all =
        find_unusable_domains(scheduler, scheduler.cluster().add_pod(pod));
    scheduler.cluster().rollback(start);
    for (const UnusableDomain& unusable : all) {
      if (unusable.constraint >= spec.spread.size()) continue;
      const SpreadConstraint& constraint = spec.spread[unusable.constraint];
      const bool lasts =
          unusable.is_permanent &&
          !could_grow_there(context.baseline(), spec, constraint.topology_key, unusable.domains.front());
      if (!lasts && !stuck.contains(pod_template.workload)) continue;
      findings.push_back(
          {pod_template.workload, pod_template.source_of(PlacementField::spread, unusable.constraint),
           fmt::format("{} holds the minimum of the spread on {} at {}, but its nodes{}",
                       some_of(unusable.domains), constraint.topology_key, unusable.count, unusable.reason),
           fmt::format("No other domain may hold more than {}, so further replicas stay pending.",
                       unusable.count + constraint.max_skew),
           !unusable.is_permanent    ? "Make room there, or use ScheduleAnyway."
           : constraint.honor_taints ? "Use nodeAffinityPolicy: Honor, or open those nodes."
                                     : "Leave those nodes out of the count: nodeTaintsPolicy: Honor."});
      findings.back().rule = "spread constraint on " + constraint.topology_key;
      findings.back().is_about_separation = !stuck.contains(pod_template.workload);
      std::vector<Edit>& edits = findings.back().edits;
      for (const PodTemplateRef* each : context.editable_templates_of(pod_template.workload))
        edits.insert(edits.end(),
                     {honor_taints(each->spec_location()), honor_node_affinity(each->spec_location()),
                      spread_for_anti_affinity(*each, context)});
    }
  }
  return findings;
}

}  // namespace

const FindingKind kUnusableDomain = {"unusable-domain", Severity::warning,
                                     "A domain that cannot take the pod holds the minimum down",
                                     find_unusable_domain};

}  // namespace kubestow::advise
