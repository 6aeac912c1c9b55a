#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "report/sentences.h"
#include "report/text.h"
#include "report/trace_text.h"

namespace kubestow::report {
namespace {

Tone tone_of(simulate::Holds holds) {
  return holds == simulate::Holds::always  ? Tone::good
         : holds == simulate::Holds::never ? Tone::bad
                                           : Tone::caution;
}

// A run of consecutive verdicts. A row of the table has those of one workload at one size.
using Row = std::span<const simulate::Verdict>;

simulate::Holds worst_of(Row row) {
  return absl::c_max_element(
             row, [](const simulate::Verdict& a, const simulate::Verdict& b) { return a.holds < b.holds; })
      ->holds;
}

// Splits the verdicts into runs of consecutive ones with equal keys.
template <typename Key>
std::vector<Row> split_by(Row verdicts, Key key) {
  std::vector<Row> rows;
  for (std::size_t first = 0, last = 0; first < verdicts.size(); first = last) {
    while (last < verdicts.size() && key(verdicts[last]) == key(verdicts[first])) ++last;
    rows.push_back(verdicts.subspan(first, last - first));
  }
  return rows;
}

void write_table(Page& page, const std::vector<Row>& rows) {
  std::vector<simulate::Property> properties;
  for (const Row& row : rows) {
    for (const simulate::Verdict& verdict : row) {
      if (!absl::c_linear_search(properties, verdict.property)) properties.push_back(verdict.property);
    }
  }
  std::vector<Line> lines = {{{"workload", Tone::faint}, {"replicas", Tone::faint}}};
  for (const simulate::Property property : properties)
    lines[0].push_back({std::string(name_of(property)), Tone::faint});
  for (const Row& row : std::span(rows).first(page.shown_of(rows.size()))) {
    Line& line = lines.emplace_back(Line{{row[0].workload}, {std::to_string(row[0].replicas)}});
    for (const simulate::Property property : properties) {
      const auto verdict =
          absl::c_find_if(row, [&](const simulate::Verdict& each) { return each.property == property; });
      line.push_back(verdict == row.end()
                         ? Span{"-", Tone::faint}
                         : Span{std::string(name_of(verdict->holds)), tone_of(verdict->holds)});
    }
  }
  page.table(lines, properties.size() + 1);
  page.note_omitted(rows.size(), "workload");
}

void write_first_hang(Page& page, Row verdicts) {
  const simulate::Verdict* first = nullptr;
  for (const simulate::Verdict& verdict : verdicts) {
    // Nodes are drained in the order of their names.
    if (!verdict.hangs_at.empty() && (first == nullptr || verdict.hangs_at < first->hangs_at))
      first = &verdict;
  }
  if (first == nullptr) return;
  page.line({{fmt::format("The drain {} at {}, held by {}: ",
                          first->holds == simulate::Holds::never ? "hangs" : "can hang", first->hangs_at,
                          first->workload),
              Tone::bad},
             {first->trace.back().message}});
}

std::string subject_of(const simulate::Verdict& verdict) {
  return fmt::format("{} ({})", verdict.workload, counted(verdict.replicas, "replica"));
}

void write_details(Page& page, const std::vector<Row>& rows) {
  std::vector<const simulate::Verdict*> told;
  std::vector<const simulate::Verdict*> untold;
  for (const Row& row : rows) {
    for (const simulate::Verdict& verdict : row) {
      if (!verdict.trace.empty() || verdict.ends) {
        told.push_back(&verdict);
      } else if (verdict.holds != simulate::Holds::always) {
        untold.push_back(&verdict);
      }
    }
  }
  for (const simulate::Verdict* verdict : std::span(told).first(page.shown_of(told.size()))) {
    page.line({});
    page.line({{subject_of(*verdict), Tone::strong},
               {fmt::format(", {}: ", name_of(verdict->property))},
               {std::string(name_of(verdict->holds)), tone_of(verdict->holds)}});
    page.line({{"  Basis: " + verdict->basis + ".", Tone::faint}});
    write_trace(page, *verdict);
    if (verdict->ends) write_ends(page, *verdict->ends);
  }
  page.note_omitted(told.size(), "trace");
  page.section("Without a trace", untold, "verdict", 2, [](const simulate::Verdict* verdict) {
    return Line{
        {subject_of(*verdict)}, {std::string(name_of(verdict->property))}, {verdict->basis, Tone::faint}};
  });
}

}  // namespace

std::string forecast_as_text(const simulate::Forecast& forecast, std::string_view title, PageStyle style) {
  Page page(style);
  page.line({headline_of(forecast)});
  for (const Row& scenario :
       split_by(forecast.verdicts, [](const simulate::Verdict& verdict) { return verdict.scenario; })) {
    std::vector<Row> rows = split_by(scenario, [](const simulate::Verdict& verdict) {
      return std::tie(verdict.workload, verdict.replicas);
    });
    absl::c_stable_sort(rows, [](Row a, Row b) { return worst_of(a) > worst_of(b); });
    write_first_hang(page, scenario);
    const std::string& name = scenario[0].scenario;
    page.heading(fmt::format(fmt::runtime(title), name));
    write_table(page, rows);
    for (const simulate::Shortfall& shortfall : forecast.shortfalls) {
      if (shortfall.scenario != name) continue;
      page.line({});
      page.line({{"Capacity: ", Tone::strong}, {sentence_of(shortfall)}});
    }
    write_details(page, rows);
  }
  return std::move(page).text();
}

}  // namespace kubestow::report
