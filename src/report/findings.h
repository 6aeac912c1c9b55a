#pragma once

#include "advise/check.h"
#include "report/excerpt.h"
#include "report/page.h"

namespace kubestow::report {

std::string findings_as_text(const advise::CheckResult& review, const SourceTexts& texts, PageStyle style);
std::string findings_as_json(const advise::CheckResult& review, const std::vector<std::string>& warnings);
// SARIF 2.1.0.
std::string findings_as_sarif(const advise::CheckResult& review, const std::vector<std::string>& warnings,
                              std::string_view version);
// Workflow commands, which GitHub Actions shows beside the lines.
std::string findings_as_annotations(const advise::CheckResult& review);

}  // namespace kubestow::report
