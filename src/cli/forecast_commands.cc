#include "cli/forecast_commands.h"

#include <absl/algorithm/container.h>

#include "advise/target.h"
#include "cli/interrupt.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "report/html.h"
#include "report/json.h"
#include "report/text.h"

namespace kubestow::cli {
namespace {

simulate::ForecastOptions forecast_options_of(const Options& options, const Snapshot& snapshot,
                                              ProgressBar& progress) {
  simulate::ForecastOptions asked{.replicas = options.replicas,
                                  .autoscale = options.autoscale,
                                  .effort = {.budget = options.budget,
                                             .seed = options.seed,
                                             .lists_ends = options.list_ends,
                                             .locates_pods = options.output == "html"},
                                  .on_progress = [&progress](double done) { progress.report(done); }};
  for (const simulate::Property property : simulate::kProperties) {
    if (absl::c_linear_search(options.properties, name_of(property))) asked.properties.push_back(property);
  }
  if (!options.target.empty())
    asked.is_asked = advise::Target(options.target, options.ns, snapshot).replica_group_filter();
  return asked;
}

ExitStatus status_of(const simulate::Forecast& forecast, const Options& options) {
  const simulate::Holds failing = options.failing_verdict == "never"       ? simulate::Holds::never
                                  : options.failing_verdict == "sometimes" ? simulate::Holds::sometimes
                                                                           : simulate::Holds::unknown;
  return good_news_if(
      absl::c_all_of(forecast.verdicts,
                     [&](const simulate::Verdict& verdict) { return verdict.holds < failing; }) &&
      absl::c_all_of(forecast.upgrades, [](const simulate::UpgradeOutline& outline) {
        return outline.procedure->held_nodes.empty();
      }));
}

}  // namespace

ExitStatus run_forecast(const Options& options) {
  ProgressBar progress(2);
  progress.begin_stage("reading");
  report::SourceTexts texts;
  const Snapshot snapshot = load(options, &texts);
  const simulate::Baseline baseline(snapshot);
  progress.begin_stage("exploring");
  finish_early_on_interrupt();
  const simulate::ForecastOptions asked = forecast_options_of(options, snapshot, progress);
  const bool rolls = options.command == Command::rollout;
  const bool drains = options.command == Command::drain;
  const simulate::Forecast forecast =
      rolls    ? simulate::forecast_rollouts(baseline, asked)
      : drains ? simulate::forecast_drain(baseline, options.drained_nodes, asked)
               : simulate::forecast_outages(baseline, options.lost_zone, options.lost_node, asked);
  progress.clear();
  if (rolls && asked.is_asked && asked.properties.empty() && forecast.verdicts.empty())
    throw InputError(options.target +
                     " has no rollout: that takes a Deployment, StatefulSet or DaemonSet in the input");
  const report::InputSummary summary = summary_of(forecast.warnings, snapshot);
  const char* title = rolls                           ? "The next rollout"
                      : !drains                       ? "If {} is lost"
                      : options.drained_nodes.empty() ? "If each node is drained in turn"
                                                      : "A drain of {}";
  const char* kind = rolls ? "Rollout" : drains ? "Drain" : "Outage";
  const ExitStatus status = status_of(forecast, options);
  const report::HtmlInput html{baseline.snapshot(), texts, summary, passes(status, summary, options)};
  print(options.output == "html"   ? report::forecast_as_html(forecast, kind, title, html)
        : options.output == "json" ? report::forecast_as_json(forecast, kind, summary)
                                   : report::forecast_as_text(forecast, title, page_style(options)),
        summary, options);
  return status;
}

ExitStatus run_upgrade(const Options& options) {
  ProgressBar progress(3);
  progress.begin_stage("reading");
  report::SourceTexts texts;
  const Snapshot snapshot = load(options, &texts);
  const simulate::Baseline baseline(snapshot, advise::kUpgradeCatalog);
  progress.begin_stage("exploring");
  finish_early_on_interrupt();
  const simulate::ForecastOptions asked = forecast_options_of(options, snapshot, progress);
  const simulate::Forecast forecast =
      simulate::forecast_upgrades(baseline, options.upgraded_groups, options.upgrade, asked);
  progress.begin_stage("trying changes");
  // A trial takes longer on a larger cluster, so fewer workloads get one there.
  constexpr std::size_t kPodsInAllTrials = 2000;
  const std::size_t most =
      options.list_all ? forecast.verdicts.size()
                       : std::clamp<std::size_t>(kPodsInAllTrials / (snapshot.pods.size() + 1), 2, 20);
  const advise::UpgradeAdvice advice =
      advise::advise_on_upgrade(baseline, forecast, options.upgrade, asked, most);
  progress.clear();
  const report::InputSummary summary = summary_of(forecast.warnings, snapshot);
  const ExitStatus status = status_of(forecast, options);
  const report::HtmlInput html{baseline.snapshot(), texts, summary, passes(status, summary, options)};
  print(options.output == "html"   ? report::upgrade_as_html(forecast, advice, baseline, html)
        : options.output == "json" ? report::upgrade_as_json(forecast, advice, baseline, summary)
                                   : report::upgrade_as_text(forecast, advice, baseline, page_style(options)),
        summary, options);
  return status;
}

}  // namespace kubestow::cli
