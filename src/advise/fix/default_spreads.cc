#include "advise/fix/default_spreads.h"

#include <fmt/format.h>

#include "advise/json_edits.h"
#include "manifest/pod_spec_json.h"

namespace kubestow::advise {

std::vector<Edit> default_spreads(const PodTemplateRef& pod_template, bool strict, bool has_zones) {
  const Json selector = manifest::selector_json(pod_template.own_selector());
  std::string tradeoff = strict ? "replicas stay pending while a zone is full" : "";
  for (const SpreadConstraint& constraint : pod_template.written().spread) {
    if (strict && constraint.min_domains > 1 && constraint.topology_key == label::kZone)
      tradeoff += ", and its minDomains goes";
    if (constraint.hard &&
        (constraint.topology_key == label::kHostname || (constraint.topology_key == label::kZone && !strict)))
      tradeoff += fmt::format("{}its constraint on {} becomes a preference", tradeoff.empty() ? "" : ", and ",
                              constraint.topology_key);
  }
  const auto with = [&](const Json& by_zone) {
    return edit_pod_spec(
        pod_template.spec_location(),
        strict ? "require each revision to spread over zones, and prefer separate nodes"
               : "prefer separate zones and nodes for each revision",
        [has_zones, by_zone,
         by_host = spread_constraint(pod_template.set->revision_label, label::kHostname, false, selector)](
            Json& spec) {
          // A node that lacks one constraint's topology key gets no score from any of the constraints, so a
          // zone constraint in a cluster without zones would disable the hostname constraint.
          if (has_zones) put_constraint(spec, by_zone);
          put_constraint(spec, by_host);
        },
        tradeoff);
  };
  const Json plain = spread_constraint(pod_template.set->revision_label, label::kZone, strict, selector);
  if (!strict) return {with(plain)};
  Json honoring = plain;
  honoring["nodeTaintsPolicy"] = "Honor";
  return {with(honoring), with(plain)};
}

}  // namespace kubestow::advise
