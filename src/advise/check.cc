#include "advise/check.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <tbb/parallel_invoke.h>

#include "advise/accepted_findings.h"
#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

bool is_silenced(const Finding& finding, const Snapshot& snapshot) {
  const auto silences = [&](const std::string& object) {
    const auto codes = snapshot.silenced_codes.find(object);
    return codes != snapshot.silenced_codes.end() && absl::c_linear_search(codes->second, finding.code);
  };
  return silences(finding.workload) || absl::c_any_of(finding.budgets, silences);
}

void add_findings(const FindingKind& kind, CheckContext& context, const AcceptedFindings& accepted,
                  CheckResult& review) {
  for (Finding& finding : kind.find(context)) {
    finding.code = kind.code;
    finding.severity = finding.severity.value_or(kind.severity);
    if (!context.is_asked(finding.workload)) continue;
    if (finding.is_about_separation && context.most_replicas(finding.workload) < 2) {
      finding.severity = Severity::note;
      finding.consequence = "That does no harm while the workload has no second replica to keep apart.";
    }
    if (is_silenced(finding, context.snapshot()) || accepted.includes(finding)) {
      ++review.silenced;
    } else {
      review.findings.push_back(std::move(finding));
    }
  }
}

}  // namespace

std::vector<Finding> findings_with_code(CheckContext& context, std::string_view code) {
  CheckResult review;
  add_findings(kind_of(code), context, AcceptedFindings(context.snapshot().accepted_findings), review);
  return std::move(review.findings);
}

std::string_view name_of(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

Severity severity_named(std::string_view name) {
  return name == "note" ? Severity::note : name == "warning" ? Severity::warning : Severity::error;
}

bool reaches(const std::vector<Finding>& findings, Severity bar) {
  return absl::c_any_of(findings, [&](const Finding& finding) { return finding.severity >= bar; });
}

std::span<const FindingKind* const> finding_kinds() { return kFindingKinds; }

std::size_t rank_of(std::string_view code) {
  return static_cast<std::size_t>(
      absl::c_find_if(kFindingKinds, [&](const FindingKind* kind) { return kind->code == code; }) -
      kFindingKinds.begin());
}

const FindingKind& kind_of(std::string_view code) { return *kFindingKinds.at(rank_of(code)); }

std::vector<std::string> warnings_beside_findings(const Snapshot& snapshot) {
  std::set<std::string> faults;
  for (const FieldFault& fault : snapshot.warnings.faults()) faults.insert(fault.source.cite(fault.message));
  std::vector<std::string> warnings = snapshot.warnings.messages();
  std::erase_if(warnings, [&](const std::string& warning) { return faults.contains(warning); });
  return warnings;
}

CheckResult check(CheckContext& context) {
  tbb::parallel_invoke([&] { context.plan(); }, [&] { context.rollouts(); });
  CheckResult review;
  const AcceptedFindings accepted(context.snapshot().accepted_findings);
  for (const FindingKind* kind : kFindingKinds) add_findings(*kind, context, accepted, review);
  const auto place = [](const Finding& finding) {
    return std::pair(finding.source.file ? std::string_view(*finding.source.file) : "", finding.source.line);
  };
  absl::c_stable_sort(review.findings,
                      [&](const Finding& a, const Finding& b) { return place(a) < place(b); });
  review.warnings = context.plan().warnings;
  for (const auto& [object, codes] : context.snapshot().silenced_codes) {
    for (const std::string_view code : codes) {
      if (absl::c_none_of(kFindingKinds, [&](const FindingKind* kind) { return kind->code == code; }))
        review.warnings.add(
            {}, fmt::format("{} ignores \"{}\", which is not the code of a finding", object, code));
    }
  }
  return review;
}

}  // namespace kubestow::advise
