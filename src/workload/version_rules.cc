#include "workload/version_rules.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/requests.h"

namespace kubestow::workload {
namespace {

// Returns the spec with each reported container's requests replaced by `requests_of` the spec's and the
// report.
template <typename Requests>
PodSpec with_reported(PodSpec spec, Requests requests_of) {
  for (const ReportedRequests& reported : spec.reported_requests) {
    for (std::vector<Container>* containers : {&spec.containers, &spec.init_containers}) {
      for (Container& container : *containers) {
        if (container.name == reported.container && (containers == &spec.containers || container.sidecar))
          container.requests = requests_of(container.requests, reported);
      }
    }
  }
  return spec;
}

bool selects_by_topology_label(const PodSpec& spec) {
  const auto reads_them = [](const auto& rule) {
    return rule.selector && absl::c_any_of(rule.selector->requirements, [](const Requirement& each) {
             return each.key == label::kZone || each.key == label::kRegion;
           });
  };
  return absl::c_any_of(spec.affinity, reads_them) || absl::c_any_of(spec.spread, reads_them);
}

void note_dropped_field(const std::string& object, const Source& source, const char* field,
                        Snapshot& snapshot) {
  snapshot.warnings.add_fault(
      {.source = source,
       .message = fmt::format("Kubernetes {} drops {}", snapshot.version.text(), field),
       .object = object,
       .is_dropped = true});
}

void review_spec(const std::string& object, const PodSpec& written, const FieldLines& lines,
                 const Source& source, Snapshot& snapshot) {
  if (snapshot.version.has(Feature::topology_labels_on_pods) && selects_by_topology_label(written))
    snapshot.warnings.add(source, object +
                                      " selects pods by the zone or region label that binding gives them, "
                                      "which is modelled only for pods that have it in the input");
  if (snapshot.version.has(Feature::pod_level_resources)) return;
  PodSpec spec = written;
  for (const auto& [field, nth] : drop_later_fields(spec, snapshot)) {
    const std::uint32_t line = lines.find(field, nth);
    note_dropped_field(object, {source.file, line > 0 ? line : source.line},
                       field == PlacementField::pod_resources ? "the pod-level resources"
                       : field == PlacementField::device_claims
                           ? "resourceClaims"
                           : "matchLabelKeys and mismatchLabelKeys from pod affinity",
                       snapshot);
  }
}

}  // namespace

std::vector<std::pair<PlacementField, std::size_t>> drop_later_fields(PodSpec& spec,
                                                                      const Snapshot& snapshot) {
  std::vector<std::pair<PlacementField, std::size_t>> dropped;
  const KubernetesVersion& version = snapshot.version;
  if (!version.has(Feature::pod_level_resources) && !(spec.pod_requests.empty() && spec.pod_limits.empty())) {
    spec.pod_requests = spec.pod_limits = {};
    dropped.emplace_back(PlacementField::pod_resources, 0);
  }
  // An earlier cluster that has ResourceSlices has turned the feature on.
  if (!version.has(Feature::resource_claims) && snapshot.devices.slices.empty() &&
      !spec.device_claims.empty()) {
    spec.device_claims.clear();
    dropped.emplace_back(PlacementField::device_claims, 0);
  }
  for (std::size_t index = 0; !version.has(Feature::affinity_label_keys) && index < spec.affinity.size();
       ++index) {
    AffinityTerm& term = spec.affinity[index];
    if (term.is_from_operator || (term.match_label_keys.empty() && term.mismatch_label_keys.empty()))
      continue;
    term.match_label_keys = term.mismatch_label_keys = {};
    dropped.emplace_back(PlacementField::affinity_term, index);
  }
  return dropped;
}

void apply_reported_requests(PodSpec& spec, const KubernetesVersion& version) {
  if (spec.reported_requests.empty()) return;
  const bool ignores_spec = spec.is_resize_infeasible;
  const auto largest = [&](const ResourceList& wanted, const ReportedRequests& reported) {
    ResourceList requests = ignores_spec ? ResourceList{} : wanted;
    raise_to(requests, reported.running);
    raise_to(requests, reported.allocated);
    return requests;
  };
  if (const ReportedRequests& whole = spec.reported_requests.back();
      whole.container.empty() && version.has(Feature::pod_level_resize) && !spec.pod_requests.empty())
    spec.pod_requests = largest(spec.pod_requests, whole);
  ResourceList totals;
  if (version.has(Feature::resize_by_totals)) {
    if (!ignores_spec) totals = container_requests(spec);
    for (const auto amounts : {&ReportedRequests::running, &ReportedRequests::allocated})
      raise_to(totals,
               container_requests(with_reported(
                   spec, [&](const ResourceList&, const ReportedRequests& each) { return each.*amounts; })));
  }
  if (version.has(Feature::in_place_resize)) spec = with_reported(std::move(spec), largest);
  for (const auto& [resource, amount] : totals) {
    if (amount < container_requests(spec).value_or(resource))
      spec.pod_requests.set_if_absent(resource, amount);
  }
  // A limit would give a request again if the pod were admitted once more.
  if (ignores_spec && version.has(Feature::in_place_resize))
    spec.for_each_container([](Container& each) {
      each.limits.erase_if([&](const auto& limit) { return !each.requests.contains(limit.first); });
    });
  spec.reported_requests.clear();
  spec.is_resize_infeasible = false;
}

void apply_version(Snapshot& snapshot) {
  const KubernetesVersion& version = snapshot.version;
  if (!version.is_modelled())
    snapshot.warnings.add(
        {},
        fmt::format(
            "Kubernetes {} is outside the versions that are modelled, 1.{} to 1.{}; the nearest one is used",
            version.text(), KubernetesVersion::kOldestMinor, KubernetesVersion::kNewestMinor));
  if (!version.has(Feature::counts_volume_attachments)) snapshot.storage.attachments.clear();
  if (!version.has(Feature::requires_csi_driver)) snapshot.storage.drivers_required_on_node.clear();
  if (!version.has(Feature::volume_attributes_classes)) {
    for (Volume& volume : snapshot.storage.volumes) volume.traits.attributes_class.clear();
    for (VolumeClaim& claim : snapshot.storage.claims) claim.traits.attributes_class.clear();
  }
  for (Workload& workload : snapshot.workloads) {
    for (PodSet& set : workload.sets) {
      if (!workload.owner)
        review_spec(workload.full_name(), set.pod.spec, set.pod.lines,
                    set.template_source.value_or(workload.source), snapshot);
      for (VolumeClaim& claim : set.claim_templates) {
        if (!version.has(Feature::volume_attributes_classes)) claim.traits.attributes_class.clear();
      }
      if (set.controller != Controller::stateful_set || version.has(Feature::stateful_max_unavailable))
        continue;
      if (std::exchange(set.update.max_unavailable, {1}) != CountOrPercent{1})
        note_dropped_field(workload.full_name(), {workload.source.file, set.update.line},
                           "the maxUnavailable of a StatefulSet", snapshot);
    }
  }
  for (const auto& pod : snapshot.pods) {
    if (!pod->stored && pod->is_only_written())
      review_spec(pod->workload_name(), *pod->spec, pod->lines, pod->source, snapshot);
  }
}

}  // namespace kubestow::workload
