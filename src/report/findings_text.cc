#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "report/findings.h"
#include "report/sentences.h"
#include "report/trace_text.h"

namespace kubestow::report {
namespace {

using LikeFindings = std::vector<const advise::Finding*>;

Span label_of(const advise::Finding& finding) {
  const advise::Severity severity = finding.severity.value_or(advise::Severity::note);
  return {fmt::format("{}[{}]", name_of(severity), finding.code),
          severity == advise::Severity::error     ? Tone::bad
          : severity == advise::Severity::warning ? Tone::caution
                                                  : Tone::cyan};
}

std::string before_colon(const std::string& place) { return place.empty() ? "" : place + ": "; }

void write_finding(Page& page, const advise::Finding& finding, Excerpts& excerpts,
                   const manifest::Origins& origins) {
  page.entry({{"severity", std::string(name_of(finding.severity.value_or(advise::Severity::note)))},
              {"code", std::string(finding.code)}},
             finding.verdict ? &*finding.verdict : nullptr);
  page.line({{before_colon(place_of(finding, origins)), Tone::strong, finding.source},
             label_of(finding),
             {": " + finding.workload, Tone::strong}});
  page.excerpt(finding.source, excerpts.line_at(finding.source));
  std::vector<Line> rows = {{{"found", Tone::faint}, {finding.message}},
                            {{"so", Tone::faint}, {finding.consequence}}};
  if (!finding.advice.empty()) rows.push_back({{"fix", Tone::good}, {finding.advice}});
  page.table(rows, 1);
  if (finding.verdict && page.shows_everything()) write_trace(page, *finding.verdict);
  page.line({});
}

// Gives each finding one line, and what they have in common once. Every error is listed.
void write_like_findings(Page& page, const LikeFindings& findings, const manifest::Origins& origins) {
  const advise::Finding& first = *findings.front();
  const std::size_t most = first.severity == advise::Severity::error     ? findings.size()
                           : first.severity == advise::Severity::warning ? 5
                                                                         : 3;
  const bool share_advice =
      absl::c_all_of(findings, [&](const advise::Finding* each) { return each->advice == first.advice; });
  page.line({label_of(first), {fmt::format(": {} times", findings.size()), Tone::strong}});
  std::vector<Line> rows;
  for (const advise::Finding* finding : std::span(findings).first(std::min(most, findings.size()))) {
    rows.push_back({{rows.empty() ? "found" : "", Tone::faint},
                    {before_colon(place_of(*finding, origins)) + finding->workload, Tone::strong},
                    {": " + finding->message + (share_advice ? "" : ". " + finding->advice)}});
  }
  if (most < findings.size())
    rows.push_back(
        {{""}, {fmt::format("and {} more (--full lists them)", findings.size() - most), Tone::faint}});
  rows.push_back({{"so", Tone::faint}, {first.consequence}});
  if (share_advice && !first.advice.empty()) rows.push_back({{"fix", Tone::good}, {first.advice}});
  page.table(rows, 1);
  page.line({});
}

}  // namespace

std::string place_of(const advise::Finding& finding, const manifest::Origins& origins) {
  std::string place = finding.source.cite("");
  if (!place.empty()) place.resize(place.size() - 2);
  const std::string origin = origins.of(finding.source).path;
  return origin.empty() ? place : fmt::format("{} ({})", origin, place);
}

std::string tally_of(const std::vector<advise::Finding>& findings) {
  std::vector<std::string> tally;
  for (const advise::Severity severity :
       {advise::Severity::error, advise::Severity::warning, advise::Severity::note}) {
    const auto count =
        absl::c_count_if(findings, [&](const advise::Finding& each) { return each.severity == severity; });
    if (count > 0) tally.push_back(counted(count, name_of(severity)));
  }
  return fmt::format("{}", fmt::join(tally, ", "));
}

void write_findings(Page& page, const std::vector<advise::Finding>& findings, const SourceTexts& texts) {
  constexpr std::size_t kFewestInGroup = 3;
  Excerpts excerpts(texts);
  for (const advise::Finding& finding : findings) excerpts.hide_value(finding.source, finding.unknown_field);
  const manifest::Origins origins(texts);
  const auto likeness = [](const advise::Finding& finding) {
    return std::tie(finding.severity, finding.code, finding.consequence);
  };
  std::map<decltype(likeness(findings.front())), LikeFindings> groups;
  for (const advise::Finding& finding : findings) groups[likeness(finding)].push_back(&finding);
  for (const advise::Severity severity :
       {advise::Severity::error, advise::Severity::warning, advise::Severity::note}) {
    for (const advise::Finding& finding : findings) {
      if (finding.severity != severity) continue;
      const LikeFindings& group = groups[likeness(finding)];
      if (group.size() < kFewestInGroup || page.shows_everything()) {
        write_finding(page, finding, excerpts, origins);
      } else if (group.front() == &finding) {
        write_like_findings(page, group, origins);
      }
    }
  }
}

void write_check(Page& page, const advise::CheckResult& review, const SourceTexts& texts) {
  page.topic("Findings");
  write_findings(page, review.findings, texts);
  page.headline({so_far(headline_of(review)),
                 {review.silenced > 0 ? fmt::format(" {} silenced.", review.silenced) : "", Tone::faint}});
}

std::string findings_as_text(const advise::CheckResult& review, const SourceTexts& texts, PageStyle style) {
  Page page(style);
  write_check(page, review, texts);
  return std::move(page).text();
}

}  // namespace kubestow::report
