#pragma once

#include "advise/check.h"
#include "report/excerpt.h"
#include "report/page.h"

namespace kubestow {

std::string findings_as_text(const Review& review, const SourceTexts& texts, PageStyle style);
std::string findings_as_json(const Review& review, const std::vector<std::string>& warnings);
// SARIF 2.1.0.
std::string findings_as_sarif(const Review& review, const std::vector<std::string>& warnings,
                              std::string_view version);
// Workflow commands, which GitHub Actions shows beside the lines.
std::string findings_as_annotations(const Review& review);

}  // namespace kubestow
