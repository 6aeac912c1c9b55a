#include "cli/commands.h"

#include <chrono>

#include "cli/advice_commands.h"
#include "cli/forecast_commands.h"
#include "cli/interrupt.h"
#include "cli/live_commands.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "report/html.h"
#include "report/json.h"
#include "report/text.h"

namespace kubestow::cli {
namespace {

// Measures the phases of `plan --timings`, in seconds.
class Stopwatch {
 public:
  double lap() {
    const double before = std::exchange(last_lap_, total());
    return last_lap_ - before;
  }
  [[nodiscard]] double total() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  double last_lap_ = 0;
};

ExitStatus run_plan(const Options& options) {
  ProgressBar progress(4);
  Stopwatch stopwatch;
  report::Timings timings;
  progress.begin_stage("reading");
  report::SourceTexts texts;
  const Snapshot snapshot = load(options, &texts);
  timings.load_seconds = stopwatch.lap();
  progress.begin_stage("indexing");
  finish_early_on_interrupt();
  schedule::Cluster cluster(snapshot);
  const auto on_indexed = [&] {
    progress.begin_stage("planning");
    timings.index_seconds = stopwatch.lap();
  };
  const capacity::Plan plan = capacity::make_plan(cluster,
                                                  {.add_nodes = !options.no_scale,
                                                   .pack = options.pack,
                                                   .scale_down = options.scale_down,
                                                   .seed = options.seed},
                                                  on_indexed);
  timings.schedule_seconds = stopwatch.lap();
  progress.begin_stage("writing");

  const report::InputSummary summary = summary_of(plan.warnings, snapshot);
  report::ReadTimings final_timings;
  if (options.timings) {
    final_timings = [&] {
      timings.total_seconds = stopwatch.total();
      return timings;
    };
  }
  const ExitStatus status = good_news_if(plan.pending.empty());
  const std::string result =
      options.output == "html"
          ? report::plan_as_html(plan, final_timings,
                                 {snapshot, texts, summary, passes(status, summary, options)})
      : options.output == "json"
          ? report::plan_as_json(plan, advise::spread_after(plan, snapshot), summary, final_timings)
          : report::plan_as_text(plan, advise::spread_after(plan, snapshot), page_style(options),
                                 final_timings);
  progress.clear();
  print(result, summary, options);
  return status;
}

ExitStatus run_explain(const Options& options) {
  ProgressBar progress(2);
  progress.begin_stage("reading");
  const Snapshot snapshot = load(options);
  progress.begin_stage("scheduling");
  advise::ExplainOptions asked{.list_nodes = options.list_nodes, .seed = options.seed};
  if (!options.target.empty()) asked.target.emplace(options.target, options.ns, snapshot);
  schedule::Cluster cluster(snapshot);
  const advise::Explanation explanation = advise::explain(cluster, asked);
  progress.clear();
  const report::InputSummary summary = summary_of(explanation.warnings, snapshot);
  print(options.output == "json" ? report::explanation_as_json(explanation, summary)
                                 : report::explanation_as_text(explanation, page_style(options)),
        summary, options);
  return good_news_if(explanation.stuck.empty());
}

}  // namespace

ExitStatus run_command(const Options& options) {
  switch (options.command) {
    case Command::plan:
      return run_plan(options);
    case Command::explain:
      return run_explain(options);
    case Command::capacity:
      return run_capacity(options);
    case Command::check:
      return run_check(options);
    case Command::diff:
      return run_diff(options);
    case Command::fix:
      return run_fix(options);
    case Command::rebalance:
      return run_rebalance(options);
    case Command::upgrade:
      return run_upgrade(options);
    case Command::snapshot:
      return run_snapshot(options);
    case Command::run:
      return run_live(options);
    default:
      return run_forecast(options);
  }
}

}  // namespace kubestow::cli
