

#include <fmt/format.h>

#include "advise/findings/kinds.h"
#include "advise/json_edits.h"
#include "workload/validation.h"

namespace kubestow::advise {
namespace {

Edit respell_field(const FieldFault& fault) {
  return {fault.object, fmt::format("write {} for {}", fault.spelling, fault.field),
          [fault](Json& object) { rename_field(object, fault.parent, fault.field, fault.spelling); }};
}

Edit move_misplaced_field(const PodTemplateRef& pod_template, const FieldFault& fault) {
  return {pod_template.workload, fmt::format("move {} to where it belongs", fault.field),
          [fault, spec = pod_template.set->paths.pod_spec](Json& object) {
            if (fault.place_in_pod_spec)
              move_field(object, fault.parent, fault.field,
                         Json::json_pointer(spec + *fault.place_in_pod_spec));
          }};
}

void add_spec_faults(const std::string& workload, const PodSpec& spec, const Labels& labels,
                     const FieldLines& lines, const Source& object, const KubernetesVersion& version,
                     std::vector<Finding>& findings) {
  for (const workload::SpecFault& fault : workload::validate(spec, labels, version)) {
    std::uint32_t line = lines.find_named(PlacementField::quantity, fault.quantity);
    if (line == 0) line = lines.find(fault.field, fault.nth);
    findings.push_back({workload,
                        {object.file, line > 0 ? line : object.line},
                        fault.message,
                        "The API server rejects the object, or its pods."});
  }
}

std::vector<Finding> find_invalid_field(CheckContext& context) {
  std::vector<Finding> findings;
  for (const FieldFault& fault : context.snapshot().warnings.faults()) {
    if (fault.is_dropped) continue;
    Finding& finding = findings.emplace_back(
        Finding{fault.object, fault.source, fault.message, "The API server rejects the object."});
    if (fault.field.empty()) continue;
    finding.consequence =
        "kubectl rejects the object. Tools that do not validate strictly drop the field without a word.";
    finding.advice = !fault.spelling.empty() ? "Write " + fault.spelling + "."
                     : fault.is_misplaced    ? "Move it."
                                             : "Remove it, or move it to where it belongs.";
    finding.unknown_field = fault.field;
    if (!fault.spelling.empty()) {
      finding.edits.push_back(respell_field(fault));
      continue;
    }
    for (const PodTemplateRef* pod_template : context.editable_templates_of(fault.object))
      finding.edits.push_back(move_misplaced_field(*pod_template, fault));
  }
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (!pod_template.example->stored)
      add_spec_faults(pod_template.workload, pod_template.written(),
                      pod_template.owner != nullptr ? *pod_template.example->labels : Labels{},
                      pod_template.example->lines, pod_template.example->source, context.snapshot().version,
                      findings);
  }
  for (const Workload& workload : context.snapshot().rejected_workloads) {
    for (const PodSet& set : workload.sets)
      add_spec_faults(workload.full_name(), set.pod.spec, set.pod.labels, set.pod.lines, workload.source,
                      context.snapshot().version, findings);
  }
  for (Finding& finding : findings) finding.rule = finding.message;
  return findings;
}

}  // namespace

const FindingKind kInvalidField = {"invalid-field", Severity::error,
                                   "A placement field or request is invalid, misspelled or misplaced",
                                   find_invalid_field};

}  // namespace kubestow::advise
