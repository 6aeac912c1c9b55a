#pragma once

#include "advise/check.h"
#include "manifest/origins.h"
#include "report/excerpt.h"
#include "report/input_summary.h"
#include "report/page.h"

// The output formats of `kubestow check`, except HTML. `texts` has the input files, for their excerpts and
// for the templates that they were rendered from.
namespace kubestow::report {

std::string findings_as_text(const advise::CheckResult& review, const SourceTexts& texts, PageStyle style);
std::string findings_as_json(const advise::CheckResult& review, const SourceTexts& texts,
                             const InputSummary& input);
std::string findings_as_markdown(const advise::CheckResult& review, const SourceTexts& texts,
                                 const InputSummary& input, PageStyle style);
// Returns a SARIF 2.1.0 log. `version` is kubestow's own version.
std::string findings_as_sarif(const advise::CheckResult& review, const SourceTexts& texts,
                              const InputSummary& input, std::string_view version);
// Returns GitHub Actions workflow commands, which show each finding beside its line.
std::string findings_as_annotations(const std::vector<advise::Finding>& findings, const SourceTexts& texts);

// Writes the findings and their tally, for the terminal and the HTML report.
void write_check(Page& page, const advise::CheckResult& review, const SourceTexts& texts);
// Writes the findings, the most severe first. Like findings are grouped unless the page shows everything.
void write_findings(Page& page, const std::vector<advise::Finding>& findings, const SourceTexts& texts);
// Returns where to look for the finding, such as "app.yaml:14" or "shop/templates/web.yaml (<stdin>:469)".
std::string place_of(const advise::Finding& finding, const manifest::Origins& origins);
// Counts the findings by severity, as in "1 error, 2 notes". The result is empty if there are none.
std::string tally_of(const std::vector<advise::Finding>& findings);

}  // namespace kubestow::report
