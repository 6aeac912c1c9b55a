#include <fmt/format.h>

#include "report/findings.h"
#include "report/sentences.h"
#include "report/trace_text.h"

namespace kubestow::report {
namespace {

Tone tone_of(advise::Severity severity) {
  return severity == advise::Severity::error     ? Tone::bad
         : severity == advise::Severity::warning ? Tone::caution
                                                 : Tone::cyan;
}

void write_finding(Page& page, const advise::Finding& finding, Excerpts& excerpts) {
  const advise::Severity severity = finding.severity.value_or(advise::Severity::note);
  page.line({{finding.source.cite(""), Tone::strong},
             {fmt::format("{}[{}]", name_of(severity), finding.code), tone_of(severity)},
             {": " + finding.workload, Tone::strong}});
  if (const std::string excerpt = excerpts.line_of(finding); !excerpt.empty())
    page.line({{fmt::format("{:>6} | ", finding.source.line), Tone::faint}, {excerpt}});
  std::vector<Line> rows = {{{"found", Tone::faint}, {finding.message}},
                            {{"so", Tone::faint}, {finding.consequence}}};
  if (!finding.advice.empty()) rows.push_back({{"fix", Tone::good}, {finding.advice}});
  page.table(rows, 1);
  if (finding.verdict && page.shows_everything()) write_trace(page, *finding.verdict);
  page.line({});
}

}  // namespace

std::string findings_as_text(const advise::CheckResult& review, const SourceTexts& texts, PageStyle style) {
  Page page(style);
  Excerpts excerpts(texts);
  for (const advise::Severity severity :
       {advise::Severity::error, advise::Severity::warning, advise::Severity::note}) {
    std::vector<const advise::Finding*> findings;
    for (const advise::Finding& finding : review.findings) {
      if (finding.severity == severity) findings.push_back(&finding);
    }
    if (findings.empty()) continue;
    const std::size_t shown =
        severity == advise::Severity::error ? findings.size() : page.shown_of(findings.size());
    for (const advise::Finding* finding : std::span(findings).first(shown))
      write_finding(page, *finding, excerpts);
    if (shown < findings.size()) page.note_omitted(findings.size(), name_of(severity));
  }
  page.line({headline_of(review),
             {review.silenced > 0 ? fmt::format(" {} silenced.", review.silenced) : "", Tone::faint}});
  return std::move(page).text();
}

}  // namespace kubestow::report
