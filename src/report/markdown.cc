// The results of `check` and `diff` as GitHub's Markdown, for a comment on a pull request.

#include <absl/algorithm/container.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "report/diff.h"
#include "report/sentences.h"

namespace kubestow::report {
namespace {

using MarkdownRow = std::vector<std::string>;

// Escapes the text so that it makes no markup, link or mention. An invisible word joiner breaks up what
// GitHub would link even after a backslash.
std::string markdown_text(const std::string& text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (std::string_view("\\`*_[]<>|~&#$").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
    if (letter == '@' || letter == '#') escaped += "&#8288;";
  }
  return absl::StrReplaceAll(escaped, {{"://", ":&#8288;//"}, {"www.", "www&#8288;."}});
}

// Returns nothing if there are no rows. GitHub limits the length of a comment, so a long table is cut short.
std::string markdown_table(const std::string& title, const MarkdownRow& header,
                           const std::vector<MarkdownRow>& rows, PageStyle style) {
  if (rows.empty()) return "";
  std::string text = fmt::format("\n#### {}\n\n| {} |\n|{}|\n", title, fmt::join(header, " | "),
                                 fmt::join(MarkdownRow(header.size(), "---"), "|"));
  const std::size_t shown = Page(style).shown_of(rows.size());
  for (const MarkdownRow& row : std::span(rows).first(shown)) {
    for (const std::string& cell : row) text += "| " + markdown_text(cell) + " ";
    text += "|\n";
  }
  return shown < rows.size() ? fmt::format("{}\nAnd {} more.\n", text, rows.size() - shown) : text;
}

std::string findings_table(const std::string& title, std::vector<advise::Finding> findings,
                           const SourceTexts& texts, bool advises, PageStyle style) {
  absl::c_stable_sort(
      findings, [](const advise::Finding& a, const advise::Finding& b) { return a.severity > b.severity; });
  const manifest::Origins origins(texts);
  std::vector<MarkdownRow> rows;
  rows.reserve(findings.size());
  for (const advise::Finding& finding : findings) {
    rows.push_back(
        {fmt::format("{}: {}", name_of(finding.severity.value_or(advise::Severity::note)), finding.code),
         finding.workload, place_of(finding, origins),
         as_sentence(finding.message) + (advises ? " " + finding.consequence + " " + finding.advice : "")});
  }
  return markdown_table(title, {"Finding", "Workload", "Where", "What"}, rows, style);
}

std::string warnings_table(const InputSummary& input, PageStyle style) {
  std::vector<MarkdownRow> rows;
  rows.reserve(input.warnings.size());
  for (const std::string& warning : input.warnings) rows.push_back({warning});
  return markdown_table("About the input", {"Warning"}, rows, style);
}

}  // namespace

std::string findings_as_markdown(const advise::CheckResult& review, const SourceTexts& texts,
                                 const InputSummary& input, PageStyle style) {
  return fmt::format("### kubestow check\n\n{}{}\n{}{}", so_far(headline_of(review)).text,
                     review.silenced > 0 ? fmt::format(" {} silenced.", review.silenced) : "",
                     findings_table("Findings", review.findings, texts, true, style),
                     warnings_table(input, style));
}

std::string difference_as_markdown(const advise::Difference& difference, ComparedTexts texts,
                                   const InputSummary& input, PageStyle style) {
  std::vector<MarkdownRow> verdicts;
  verdicts.reserve(difference.changed_verdicts.size());
  for (const advise::ChangedVerdict& change : difference.changed_verdicts)
    verdicts.push_back({change.workload, question_of(change), std::string(name_of(change.before)),
                        std::string(name_of(change.after))});
  std::vector<MarkdownRow> totals;
  for (const auto& row : changed_totals(difference)) totals.emplace_back(row.begin(), row.end());
  return fmt::format("### kubestow diff\n\n{}\n", so_far(headline_of(difference)).text) +
         findings_table("New findings", difference.new_findings, texts.after, true, style) +
         findings_table("Resolved findings", difference.resolved_findings, texts.before, false, style) +
         markdown_table("Verdicts", {"Workload", "Question", "Before", "After"}, verdicts, style) +
         markdown_table("Once rolled out", {"Total", "Before", "After"}, totals, style) +
         warnings_table(input, style);
}

}  // namespace kubestow::report
