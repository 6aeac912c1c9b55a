#include "advise/accepted_findings.h"

#include <absl/algorithm/container.h>

#include "advise/target.h"
#include "manifest/files.h"
#include "manifest/json_reader.h"
#include "manifest/yaml_reader.h"

namespace kubestow::advise {
namespace {

std::string last_part_of(const std::string& name) { return name.substr(name.rfind('/') + 1); }

}  // namespace

AcceptedFindings::AcceptedFindings(const std::vector<AcceptedFinding>& accepted) {
  for (const AcceptedFinding& each : accepted) add(each);
}

AcceptedFindings::AcceptedFindings(const std::vector<Finding>& earlier) {
  for (const Finding& finding : earlier)
    add({std::string(finding.code), finding.workload, finding.rule,
         std::string(name_of(finding.severity.value_or(Severity::note)))});
}

void AcceptedFindings::add(AcceptedFinding accepted) {
  auto& alike = by_name_[{accepted.code, last_part_of(accepted.object)}];
  alike.push_back(std::move(accepted));
}

bool AcceptedFindings::includes(const Finding& finding, const std::string& object) const {
  const auto alike = by_name_.find(std::pair(std::string(finding.code), last_part_of(object)));
  return alike != by_name_.end() && absl::c_any_of(alike->second, [&](const AcceptedFinding& accepted) {
           return (object.empty() || names_object(accepted.object, object)) &&
                  accepted.rule.value_or(finding.rule) == finding.rule &&
                  finding.severity <= severity_named(accepted.severity);
         });
}

bool AcceptedFindings::includes(const Finding& finding) const {
  return includes(finding, "") || includes(finding, finding.workload) ||
         absl::c_any_of(finding.budgets,
                        [&](const std::string& budget) { return includes(finding, budget); });
}

std::vector<AcceptedFinding> read_baseline(const std::string& path) {
  const std::string wanted = "a baseline is the output of `kubestow check -o json`";
  std::optional<std::vector<AcceptedFinding>> accepted;
  const manifest::DocumentSink sink = [&](manifest::Value document) {
    if (document.type() != manifest::ValueType::map || document["kind"].scalar() != "Check" ||
        !document["findings"])
      document.fail(wanted);
    if (!accepted) accepted.emplace();
    for (const manifest::Value finding : document["findings"].items())
      accepted->push_back({finding["code"].required_string(), finding["workload"].required_string(),
                           finding["rule"] ? std::optional(finding["rule"].string()) : std::nullopt,
                           finding["severity"].string()});
  };
  std::string text = manifest::read_file(path);
  const auto file = std::make_shared<const std::string>(manifest::source_name(path));
  if (!manifest::read_json(text, file, sink)) manifest::read_yaml(text, file, sink);
  if (!accepted) throw InputError({file}, "the file is empty; " + wanted);
  return std::move(*accepted);
}

}  // namespace kubestow::advise
