#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <set>

#include "advise/findings/kinds.h"
#include "model/phrases.h"

namespace kubestow::advise {
namespace {

using ZoneNames = std::set<std::string>;

// Returns the zones among which the class's driver picks. There are none if its volumes are not tied to a
// zone.
ZoneNames zones_of_new_disks(const StorageClass& storage_class, const Snapshot& snapshot) {
  static constexpr std::array kZonalDrivers = {"ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com",
                                               "pd.csi.storage.gke.io", "disk.csi.azure.com"};
  const bool is_known = absl::c_linear_search(kZonalDrivers, storage_class.driver);
  ZoneNames zones;
  for (const auto& node : snapshot.nodes) {
    const bool has_driver = absl::c_linear_search(node->csi.zonal_drivers, storage_class.driver) ||
                            (is_known && node->csi.zonal_drivers.empty());
    if (!has_driver || storage_class.is_zone_redundant) continue;
    const std::string zone = node->zone();
    if (!storage_class.allowed_topologies) zones.insert(zone);
    // The class may name a zone by the driver's own key, which an assumed node lacks.
    for (const NodeSelectorTerm& term : storage_class.allowed_topologies.value_or(NodeSelector{}).terms) {
      if (absl::c_all_of(term.labels.requirements, [&](const Requirement& each) {
            return each.accepts(each.key.ends_with("/zone") ? &zone : node->labels.find(each.key));
          }))
        zones.insert(zone);
    }
  }
  zones.erase("");
  return zones;
}

ZoneNames zones_open_to(const PodSpec& spec, const simulate::Baseline& baseline) {
  auto eligibility = workload::NodeEligibility::for_scheduler(spec, baseline.snapshot().profile_for(spec));
  eligibility.avoids_cordons = false;
  ZoneNames zones;
  for (const auto& node : baseline.snapshot().nodes) {
    if (eligibility.admits(*node)) zones.insert(node->zone());
  }
  for (const capacity::Offering& offering : baseline.catalog().offerings) {
    if (eligibility.admits(offering.prototype)) zones.insert(offering.zone);
  }
  return zones;
}

// Returns a claim of the workload that has no volume yet, and whose class will provision one at once.
const VolumeClaim* claim_to_be_provisioned(const Pod& pod,
                                           const absl::flat_hash_map<std::string, const VolumeClaim*>& claims,
                                           const Storage& storage) {
  for (const ClaimUse& use : pod.claims) {
    const auto existing = claims.find(pod.ns + "/" + use.name);
    const VolumeClaim* claim = existing != claims.end() ? existing->second : use.created_from.get();
    const StorageClass* storage_class = claim != nullptr ? storage.class_of(*claim) : nullptr;
    if (storage_class != nullptr && !storage_class->waits_for_consumer && storage_class->can_provision() &&
        claim->volume_name.empty() && !claim->bind_completed)
      return claim;
  }
  return nullptr;
}

std::vector<Finding> find_disk_ignores_zone(CheckContext& context) {
  std::vector<Finding> findings;
  const Snapshot& snapshot = context.snapshot();
  absl::flat_hash_map<std::string, const VolumeClaim*> claims;
  for (const VolumeClaim& claim : snapshot.storage.claims) claims[claim.ns + "/" + claim.name] = &claim;
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (pod_template.set == nullptr || pod_template.example->claims.empty() ||
        pod_template.example->is_daemon())
      continue;
    const int replicas = context.most_replicas(pod_template);
    const bool is_stateful = pod_template.set->controller == Controller::stateful_set;
    const PodPtr last = is_stateful && replicas > 0
                            ? pod_template.group->make(simulate::Revision::current,
                                                       pod_template.set->ordinal_at(replicas - 1))
                            : pod_template.example;
    const VolumeClaim* claim = claim_to_be_provisioned(*last, claims, snapshot.storage);
    if (claim == nullptr || replicas == 0) continue;
    const StorageClass& storage_class = *snapshot.storage.class_of(*claim);
    const ZoneNames possible = zones_of_new_disks(storage_class, snapshot);
    const ZoneNames open = zones_open_to(*last->spec, context.baseline());
    std::vector<std::string> closed;
    absl::c_set_difference(possible, open, std::back_inserter(closed));
    const bool separates_zones =
        possible.size() > 1 && absl::c_any_of(pod_template.rules, [](const StatedRule& rule) {
          return rule.hard && rule.separates() && rule.topology_key.ends_with("/zone");
        });
    if (open.empty() || (closed.empty() && !separates_zones)) continue;
    Finding& finding = findings.emplace_back(
        Finding{.workload = pod_template.workload,
                .source = claim->source,
                .message = fmt::format(
                    "the class {} binds Immediately, so a disk gets its zone before the pod is placed, {}",
                    storage_class.name,
                    closed.empty() ? "without regard to the rule that keeps the pods in different zones"
                                   : "and the pods cannot run in " + some_of(closed)),
                .consequence = "A pod whose disk lands in the wrong zone stays pending for good.",
                .advice = "Use a class with volumeBindingMode: WaitForFirstConsumer.",
                .rule = "class " + storage_class.name,
                .is_about_separation = closed.empty()});
    // The provisioner deals the disks of a StatefulSet out to the zones in turn, which suits a spread.
    if (closed.empty() && is_stateful && !pod_template.set->kept_by_operator) {
      finding.severity = Severity::note;
      finding.consequence =
          "The provisioner usually takes the zones in turn. A pod whose disk lands elsewhere stays pending "
          "for good.";
    }
  }
  return findings;
}

}  // namespace

const FindingKind kDiskIgnoresZone = {
    .code = "disk-ignores-zone",
    .severity = Severity::warning,
    .summary = "An Immediate storage class picks a disk's zone without regard to its pod",
    .find = find_disk_ignores_zone,
    .why_no_edit = "the binding mode of a class cannot be changed"};

}  // namespace kubestow::advise
