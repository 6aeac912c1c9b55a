#include "workload/default_spread.h"

namespace kubestow::workload {

bool opts_into_default_spread(const Labels& namespace_labels) {
  return namespace_labels.value_or("kubestow.dev/spread") == "enabled";
}

std::vector<SpreadConstraint> default_spread(const PodSpec& spec, const Labels& labels,
                                             const Selector& selector, const std::string& revision_label,
                                             bool has_zones) {
  if (!spec.spread.empty() || !spec.affinity.empty() || !selector.matches(labels)) return {};
  // The API server refuses a key that is both in the selector and in matchLabelKeys.
  Selector all_revisions = selector;
  std::erase_if(all_revisions.requirements,
                [&](const Requirement& each) { return each.key == revision_label; });
  SpreadConstraint by_host{
      .topology_key = std::string(label::kHostname), .hard = false, .selector = selector};
  if (!all_revisions.empty() && labels.contains(revision_label)) {
    by_host.selector = all_revisions;
    by_host.match_label_keys = {revision_label};
  }
  SpreadConstraint by_zone = by_host;
  by_zone.topology_key = label::kZone;
  // A node that lacks one topology key gets no score from any constraint, so the zone constraint is left out
  // of a cluster without zones.
  return has_zones ? std::vector{by_zone, by_host} : std::vector{by_host};
}

}  // namespace kubestow::workload
