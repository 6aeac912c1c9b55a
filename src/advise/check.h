#pragma once

#include <span>
#include <vector>

#include "advise/check_context.h"

namespace kubestow::advise {

std::span<const FindingKind* const> finding_kinds();

// Its place in that list, where causes come before their effects.
std::size_t rank_of(std::string_view code);
// The kind with this code, which must be in the list.
const FindingKind& kind_of(std::string_view code);

struct CheckResult {
  std::vector<Finding> findings;  // by file and line, each with its severity
  std::size_t silenced = 0;
  Warnings warnings;
};

CheckResult check(CheckContext& context);

}  // namespace kubestow::advise
