#include "report/diff.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "report/json_rows.h"
#include "report/sentences.h"

namespace kubestow::report {

std::string question_of(const advise::ChangedVerdict& change) {
  using simulate::Property;
  const std::string question =
      change.scenario == "rollout"
          ? (change.property == Property::completes ? "completes a rollout" : "keeps its spread in a rollout")
      : change.scenario == "all"
          ? (change.property == Property::completes ? "lets every node be drained"
                                                    : "recovers from a drain of every node")
          : (change.property == Property::survives ? "survives the loss of " : "recovers from the loss of ") +
                change.scenario;
  return question + (change.size == simulate::Size::min   ? ", at its minimum size"
                     : change.size == simulate::Size::max ? ", at its maximum size"
                                                          : "");
}

std::vector<std::array<std::string, 3>> changed_totals(const advise::Difference& difference) {
  const advise::SideTotals& before = difference.before;
  const advise::SideTotals& after = difference.after;
  std::vector<std::array<std::string, 3>> rows = {
      {"Pending pods", std::to_string(before.pending_pods), std::to_string(after.pending_pods)}};
  if (!difference.has_assumed_nodes) {
    rows.push_back({"Nodes", std::to_string(before.nodes), std::to_string(after.nodes)});
    rows.push_back({"Cost", hourly_and_monthly(before.cost), hourly_and_monthly(after.cost)});
  }
  std::erase_if(rows, [](const auto& row) { return row[1] == row[2]; });
  return rows;
}

Span headline_of(const advise::Difference& difference) {
  const int more_pending = difference.after.pending_pods - difference.before.pending_pods;
  const auto worse =
      absl::c_count_if(difference.changed_verdicts, std::mem_fn(&advise::ChangedVerdict::is_worse));
  std::string text = difference.new_findings.empty()
                         ? "No new findings."
                         : fmt::format("New: {}.", tally_of(difference.new_findings));
  if (!difference.resolved_findings.empty())
    text += fmt::format(" Resolved: {}.", tally_of(difference.resolved_findings));
  if (worse > 0)
    text += fmt::format(" {} worse.", worse == 1 ? "1 verdict is" : counted(worse, "verdict") + " are");
  if (more_pending > 0)
    text += fmt::format(" {} pending.",
                        more_pending == 1 ? "1 more pod stays" : counted(more_pending, "more pod") + " stay");
  return {text, more_pending > 0 || advise::reaches(difference.new_findings, advise::Severity::error)
                    ? Tone::bad
                    : Tone::good};
}

void write_difference(Page& page, const advise::Difference& difference, ComparedTexts texts) {
  page.topic("New findings");
  write_findings(page, difference.new_findings, texts.after);
  page.headline({so_far(headline_of(difference))});
  page.section("Resolved", difference.resolved_findings, "finding", 2, [](const advise::Finding& finding) {
    return Line{{finding.workload}, {std::string(finding.code), Tone::good}, {finding.rule}};
  });
  page.section(
      "Verdicts", difference.changed_verdicts, "verdict", 2, [](const advise::ChangedVerdict& change) {
        return Line{{change.workload},
                    {question_of(change)},
                    {std::string(name_of(change.before)) + " -> "},
                    {std::string(name_of(change.after)), change.is_worse() ? Tone::bad : Tone::good}};
      });
  page.section("Once rolled out", changed_totals(difference), "total", 1,
               [](const std::array<std::string, 3>& row) {
                 return Line{{row[0]}, {row[1] + " -> " + row[2]}};
               });
}

std::string difference_as_text(const advise::Difference& difference, ComparedTexts texts, PageStyle style) {
  Page page(style);
  write_difference(page, difference, texts);
  return std::move(page).text();
}

std::string difference_as_annotations(const advise::Difference& difference, ComparedTexts texts) {
  std::string text = findings_as_annotations(difference.new_findings, texts.after);
  if (difference.after.pending_pods <= difference.before.pending_pods) return text;
  return text + fmt::format("::error title=pending pods::The pods that stay pending go from {} to {}.\n",
                            difference.before.pending_pods, difference.after.pending_pods);
}

std::string difference_as_json(const advise::Difference& difference, ComparedTexts texts,
                               const InputSummary& input) {
  Document document("Diff");
  const auto add_findings = [&](const char* name, const std::vector<advise::Finding>& findings,
                                const SourceTexts& of_side) {
    const manifest::Origins origins(of_side);
    document.list(name, findings,
                  [&](const advise::Finding& finding) { return finding_json(finding, origins); });
  };
  add_findings("newFindings", difference.new_findings, texts.after);
  add_findings("resolvedFindings", difference.resolved_findings, texts.before);
  document.list("changedVerdicts", difference.changed_verdicts, [](const advise::ChangedVerdict& change) {
    return Json{{"workload", change.workload},          {"scenario", change.scenario},
                {"property", name_of(change.property)}, {"size", name_of(change.size)},
                {"before", name_of(change.before)},     {"after", name_of(change.after)}};
  });
  document.field("pending",
                 {{"before", difference.before.pending_pods}, {"after", difference.after.pending_pods}});
  document.field("nodes", {{"before", difference.before.nodes}, {"after", difference.after.nodes}});
  document.field("cost", {{"before", capacity::in_currency(difference.before.cost)},
                          {"after", capacity::in_currency(difference.after.cost)}});
  return std::move(document).finish(input);
}

}  // namespace kubestow::report
