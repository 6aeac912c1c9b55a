#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/findings/kinds.h"
#include "model/phrases.h"

namespace kubestow::advise {
namespace {

bool runs_windows(const Node& node) { return node.labels.value_or(label::kOs) == "windows"; }

// Returns the system that the pods are made for, or an empty string if they run on both. A pod that does not
// say is taken for a Linux pod, unless one of its replicas is ready on Windows.
std::string system_of(const PodTemplateRef& pod_template, const simulate::Baseline& baseline) {
  if (!pod_template.written().os.empty()) return pod_template.written().os;
  const bool works_on_windows =
      pod_template.group != nullptr && absl::c_any_of(pod_template.group->pods, [&](const PodPtr& pod) {
        const std::optional<NodeId> node = baseline.find_node(pod->node_name);
        return node && pod->status.reported && pod->status.ready && runs_windows(baseline.node(*node));
      });
  return works_on_windows ? "" : "linux";
}

std::vector<Finding> find_wrong_operating_system(CheckContext& context) {
  std::vector<Finding> findings;
  const simulate::Baseline& baseline = context.baseline();
  std::vector<const Node*> nodes;
  for (const auto& node : baseline.snapshot().nodes) nodes.push_back(node.get());
  for (const capacity::Offering& offering : baseline.catalog().offerings)
    nodes.push_back(&offering.prototype);
  if (baseline.snapshot().has_assumed_nodes()) return findings;
  const bool has_windows = absl::c_any_of(nodes, [](const Node* node) { return runs_windows(*node); });
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (!has_windows && pod_template.written().os != "windows") continue;
    const std::string system = system_of(pod_template, baseline);
    if (pod_template.set == nullptr || system.empty() || !pod_template.set->pod.node_name.empty()) continue;
    PodSpec spec = *pod_template.example->spec;
    if (pod_template.example->is_daemon())
      spec.node_affinity.required = pod_template.written().node_affinity.required;
    const auto eligibility =
        workload::NodeEligibility::for_scheduler(spec, baseline.snapshot().profile_for(spec));
    const auto find_node = [&](bool windows) {
      return absl::c_find_if(nodes, [&](const Node* node) {
        return runs_windows(*node) == windows && eligibility.admits(*node);
      });
    };
    const auto wrong = find_node(system != "windows");
    // A pod that can go only to Windows nodes is meant for them.
    if (wrong == nodes.end() || (spec.os.empty() && find_node(false) == nodes.end())) continue;
    const bool exists = wrong - nodes.begin() < std::ssize(baseline.snapshot().nodes);
    const std::uint32_t selector_line = pod_template.example->lines.find(PlacementField::node_selector);
    findings.push_back(
        {.workload = pod_template.workload,
         .source =
             pod_template.source_of(selector_line > 0 ? PlacementField::node_selector : PlacementField::spec),
         .message =
             fmt::format("nothing keeps its pods off {} nodes{}", system == "windows" ? "Linux" : "Windows",
                         exists ? ", such as " + (*wrong)->name : " that a group may add"),
         .consequence = "The scheduler does not know which system an image needs, and a pod that lands there "
                        "never starts.",
         .advice = fmt::format("Add the node selector {}: {}, or taint those nodes.", label::kOs, system),
         .edits = {edit_pod_spec(
             pod_template.spec_location(), fmt::format("select {} nodes", system),
             [system](Json& json) { json["nodeSelector"][std::string(label::kOs)] = system; })}});
  }
  return findings;
}

}  // namespace

const FindingKind kWrongOperatingSystem = {"wrong-operating-system", Severity::warning,
                                           "Pods can land on nodes of another operating system",
                                           find_wrong_operating_system};

}  // namespace kubestow::advise
