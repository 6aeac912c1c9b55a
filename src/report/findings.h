#pragma once

#include "advise/check.h"
#include "report/excerpt.h"
#include "report/page.h"

// The output formats of `kubestow check`, except HTML.
namespace kubestow::report {

std::string findings_as_text(const advise::CheckResult& review, const SourceTexts& texts, PageStyle style);
std::string findings_as_json(const advise::CheckResult& review, const std::vector<std::string>& warnings);
// Returns a SARIF 2.1.0 log. `version` is kubestow's own version.
std::string findings_as_sarif(const advise::CheckResult& review, const std::vector<std::string>& warnings,
                              std::string_view version);
// Returns GitHub Actions workflow commands, which show each finding beside its line.
std::string findings_as_annotations(const advise::CheckResult& review);

}  // namespace kubestow::report
