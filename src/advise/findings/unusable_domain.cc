#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <set>

#include "advise/eligibility.h"
#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

bool could_grow_there(const simulate::World& world, const PodSpec& spec, const std::string& key,
                      const std::string& domain) {
  const std::optional<NodeSelector> required = spec.required_nodes();
  return absl::c_any_of(world.catalog().offers, [&](const capacity::Offer& offer) {
    const Node& node = offer.prototype;
    return node.labels.value_or(key) == domain && (!required || required->matches(node.name, node.labels)) &&
           absl::c_none_of(node.taints, [&](const Taint& taint) { return repels(taint, spec.tolerations); });
  });
}

std::vector<Finding> find_unusable_domain(Inspection& inspection) {
  std::vector<Finding> findings;
  std::set<std::string> stuck;
  for (const capacity::StuckPod& each : inspection.plan().pending) stuck.insert(each.pod->workload_name());
  for (const Subject& subject : inspection.subjects()) {
    const PodSpec& spec = *subject.example->spec;
    if (!spec.has_hard_spread() || subject.example->is_daemon() || !inspection.is_asked(subject.workload))
      continue;
    schedule::Scheduler& scheduler = inspection.scheduler();
    auto pod = std::make_shared<Pod>(*subject.example);
    pod->claims.clear();  // They would tie this one replica to its zone.
    const schedule::Cluster::Checkpoint start = scheduler.cluster().checkpoint();
    const std::vector<HeldDown> all = find_held_down(scheduler, scheduler.cluster().add_pod(pod));
    scheduler.cluster().rollback(start);
    for (const HeldDown& held : all) {
      if (held.constraint >= spec.spread.size()) continue;
      const SpreadConstraint& constraint = spec.spread[held.constraint];
      const bool lasts = held.for_good && !could_grow_there(inspection.world(), spec, constraint.topology_key,
                                                            held.domains.front());
      if (!lasts && !stuck.contains(subject.workload)) continue;
      findings.push_back(
          {subject.workload, subject.source_of(PlacementField::spread, held.constraint),
           fmt::format("{} holds the minimum of the spread on {} at {}, but its nodes{}",
                       some_of(held.domains), constraint.topology_key, held.count, held.reason),
           fmt::format("No other domain may hold more than {}, so further replicas stay pending.",
                       held.count + constraint.max_skew),
           !held.for_good            ? "Make room there, or use ScheduleAnyway."
           : constraint.honor_taints ? "Use nodeAffinityPolicy: Honor, or open those nodes."
                                     : "Leave those nodes out of the count: nodeTaintsPolicy: Honor."});
    }
  }
  return findings;
}

}  // namespace

const FindingKind kUnusableDomain = {"unusable-domain", Severity::warning,
                                     "A domain that cannot take the pod holds the minimum down",
                                     find_unusable_domain};

}  // namespace kubestow::advise
