#include "report/trace_text.h"

#include <fmt/format.h>

#include <set>

#include "report/stuck_text.h"

namespace kubestow::report {
namespace {

int count_in(const simulate::ZoneCounts& counts, const std::string& zone) {
  const auto found = counts.find(zone);
  return found != counts.end() ? found->second : 0;
}

// The columns of a table of pod counts, one for each zone that has a pod in any row. During a rollout, a cell
// shows the old and the new pods as "old+new".
class ZoneColumns {
 public:
  void include(const simulate::PodCounts& pod_counts) {
    for (const auto& [zone, count] : pod_counts.zones) zones_.insert(zone);
    rolls_ = rolls_ || !pod_counts.updated.empty();
  }

  [[nodiscard]] std::size_t size() const { return zones_.size(); }

  [[nodiscard]] Line header() const {
    Line line;
    for (const std::string& zone : zones_) line.push_back({zone.empty() ? "no zone" : zone, Tone::header});
    if (rolls_) line.push_back({"(old+new)", Tone::header});
    return line;
  }

  [[nodiscard]] Line row(const simulate::PodCounts& pod_counts, Span text) const {
    Line line;
    for (const std::string& zone : zones_) {
      const int all = count_in(pod_counts.zones, zone);
      const int updated = count_in(pod_counts.updated, zone);
      line.push_back({rolls_ ? fmt::format("{}+{}", all - updated, updated) : std::to_string(all),
                      all == 0 ? Tone::faint : Tone::plain});
    }
    line.push_back(std::move(text));
    return line;
  }

 private:
  std::set<std::string> zones_;
  bool rolls_ = false;
};

}  // namespace

std::vector<Line> reason_rows(const simulate::Verdict& verdict) {
  std::vector<Line> reasons = blocker_rows(verdict.blockers);
  for (const simulate::TraceStep& step : verdict.trace) {
    const bool by_scheduler =
        verdict.run_blocker == simulate::RunBlocker::no_node || &step != &verdict.trace.back();
    // A refusal by admission is a blocker already.
    if (!step.message.empty() && step.message != schedule::details_of(verdict.blockers))
      reasons.push_back(
          {{by_scheduler ? "scheduler" : "API server", Tone::faint}, {step.message, Tone::faint}});
  }
  return reasons;
}

void write_trace(Page& page, const simulate::Verdict& verdict) {
  const std::vector<simulate::TraceStep>& trace = verdict.trace;
  if (trace.empty()) return;
  ZoneColumns columns;
  for (const simulate::TraceStep& step : trace) columns.include(step.after);
  std::vector<Line> rows;
  if (columns.size() > 0) rows.push_back(columns.header());
  // The middle of a long trace is left out.
  const std::size_t kept = std::min(trace.size(), 2 * page.shown_of(trace.size()));
  for (std::size_t index = 0; index < trace.size(); ++index) {
    if (kept < trace.size() && index == kept / 2) {
      index += trace.size() - kept - 1;
      rows.push_back(
          columns.row(trace[index].after,
                      {counted(trace.size() - kept, "more step") + " (--full lists them)", Tone::faint}));
    } else {
      rows.push_back(columns.row(trace[index].after,
                                 {trace[index].text, index + 1 == trace.size() ? Tone::bad : Tone::plain}));
    }
  }
  page.table(std::move(rows), columns.size(), as_sentence("in a bad run, " + trace.back().text));
  page.table(reason_rows(verdict), 1);
}

void write_ends(Page& page, const std::vector<simulate::PodCounts>& ends) {
  ZoneColumns columns;
  for (const simulate::PodCounts& end : ends) columns.include(end);
  std::vector<Line> rows = {columns.header()};
  for (const simulate::PodCounts& end : std::span(ends).first(page.shown_of(ends.size())))
    rows.push_back(
        columns.row(end, {end.pending > 0 ? fmt::format("an end, with {} pending", end.pending) : "an end"}));
  page.table(rows, columns.size());
  page.note_omitted(ends.size(), "end");
}

}  // namespace kubestow::report
