#pragma once

#include <span>
#include <vector>

#include "advise/check_context.h"

namespace kubestow::advise {

// Returns every kind of finding, with causes before their effects.
std::span<const FindingKind* const> finding_kinds();

// Returns the index of the code in finding_kinds(), or the size of that list for an unknown code.
std::size_t rank_of(std::string_view code);
// Returns the kind with this code, which must be in finding_kinds().
const FindingKind& kind_of(std::string_view code);

// The result of `kubestow check`.
struct CheckResult {
  // The findings are sorted by file and line, and each has its severity filled in.
  std::vector<Finding> findings;
  std::size_t silenced = 0;  // the number of findings that an annotation, --ignore or --baseline hides
  Warnings warnings;
};

// Whether any of the findings is at least as severe as `bar`.
bool reaches(const std::vector<Finding>& findings, Severity bar);

// Returns the snapshot's warnings, except for its field faults, which are findings.
std::vector<std::string> warnings_beside_findings(const Snapshot& snapshot);

// Looks for every kind of finding, and keeps those about the workloads that the context asks for.
CheckResult check(CheckContext& context);
// Returns only those findings of check() that have this code, which is quicker.
std::vector<Finding> findings_with_code(CheckContext& context, std::string_view code);

}  // namespace kubestow::advise
