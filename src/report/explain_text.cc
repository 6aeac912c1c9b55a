#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "report/stuck_text.h"
#include "report/text.h"

namespace kubestow::report {
namespace {

Line verdict_row(const advise::NodeVerdict& verdict) {
  if (!verdict.scores)
    return {{verdict.name}, {"no", Tone::bad}, {fmt::format("{}", fmt::join(verdict.reasons, ", "))}};
  std::vector<std::string> parts;
  for (std::size_t plugin = 0; plugin < kScorePluginNames.size(); ++plugin) {
    const int score = verdict.scores->weighted.values[plugin].value_or(0);
    if (score != 0) parts.push_back(fmt::format("{} {}", kScorePluginNames[plugin], score));
  }
  return {{verdict.name},
          {std::to_string(verdict.scores->total), Tone::good},
          {fmt::format("{}", fmt::join(parts, ", ")), Tone::faint}};
}

void write_decision(Page& page, const advise::Decision& decision) {
  std::vector<advise::NodeVerdict> nodes = decision.nodes;
  const auto total = [](const advise::NodeVerdict& verdict) {
    return verdict.scores ? verdict.scores->total : -1;
  };
  absl::c_stable_sort(
      nodes, [&](const advise::NodeVerdict& a, const advise::NodeVerdict& b) { return total(a) > total(b); });
  std::vector<Line> rows;
  for (const advise::NodeVerdict& verdict : std::span(nodes).first(page.shown_of(nodes.size())))
    rows.push_back(verdict_row(verdict));
  page.heading(fmt::format("Nodes for {}, if it were next in the queue", decision.pod));
  page.table(rows, 2);
  page.note_omitted(nodes.size(), "node");
  if (decision.preemption.empty()) return;
  const advise::PreemptionChoice& choice = decision.preemption.front();
  page.line({{fmt::format("  It would preempt {} on {}.", fmt::join(choice.victims, ", "), choice.node)}});
}

}  // namespace

std::string explanation_as_text(const advise::Explanation& explanation, PageStyle style) {
  Page page(style);
  if (!explanation.stuck.empty()) {
    page.line({{counted(explanation.stuck.size(), "pod") +
                    (explanation.stuck.size() == 1 ? " is stuck." : " are stuck."),
                Tone::bad}});
  } else if (explanation.placed.size() == 1) {
    const capacity::Placement& placement = explanation.placed.front();
    page.line(
        {{fmt::format("Nothing is stuck: {} goes to {}.", placement.pod->full_name(), placement.node->name),
          Tone::good}});
  } else {
    page.line({{"Nothing is stuck.", Tone::good}});
  }
  write_stuck_pods(page, explanation.stuck, explanation.advice);
  if (explanation.decision) write_decision(page, *explanation.decision);
  return std::move(page).text();
}

}  // namespace kubestow::report
