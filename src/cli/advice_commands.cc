#include "cli/advice_commands.h"

#include <absl/algorithm/container.h>

#include "advise/target.h"
#include "cli/interrupt.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "manifest/files.h"
#include "model/interruption.h"
#include "report/capacity.h"
#include "report/diff.h"
#include "report/findings.h"
#include "report/fixes.h"
#include "report/html.h"
#include "report/json.h"
#include "report/text.h"
#include "workload/prepare.h"
#include "workload/what_if.h"

namespace kubestow::cli {
namespace {

simulate::Effort effort_of(const Options& options) {
  const bool is_drawn = options.output == "html";
  return {.budget = options.budget,
          .seed = options.seed,
          .shortens_traces = options.list_all || is_drawn,
          .locates_pods = is_drawn};
}

// Returns a predicate for the workload that `name` selects, or an empty function (no filter) for an empty
// name.
std::function<bool(const std::string&)> workload_filter(const std::string& name, const Options& options,
                                                        const Snapshot& snapshot) {
  if (name.empty()) return {};
  return [target = advise::Target(name, options.ns, snapshot)](const std::string& workload) {
    return target.is_workload(workload);
  };
}

// Works as summary_of(), but leaves out the field faults, which `check` and `fix` report as findings.
report::InputSummary summary_beside_findings(const Warnings& of_result, const Snapshot& snapshot) {
  report::InputSummary summary{messages_of(of_result), snapshot.version, snapshot.version_source};
  absl::c_move(advise::warnings_beside_findings(snapshot), std::back_inserter(summary.warnings));
  return summary;
}

// Writes the edited files. If a file cannot be written, each of its fixes gets the error as its blocker.
void write_files(advise::Fixes& fixes, const manifest::Loader& loader) {
  for (const auto& [file, rewritten] : fixes.files) {
    if (rewritten.hunks.empty()) continue;
    try {
      if (file == kube::kClusterSource)
        throw InputError("it is in the cluster and in no file; -o patch prints a patch for kubectl");
      manifest::replace_file(file, loader.texts().at(file), rewritten.text);
    } catch (const InputError& error) {
      for (advise::Fix& fix : fixes.fixes)
        fix.blocker = *fix.source.file == file ? error.what() : fix.blocker;
    }
  }
  // A fix that could not be written leaves its findings unfixed, and they count as errors for the exit
  // status.
  for (const advise::Fix& fix : fixes.fixes) {
    if (fix.blocker.empty()) continue;
    for (const std::string& code :
         fix.codes.empty() ? std::vector<std::string>{"spread-not-guaranteed"} : fix.codes) {
      fixes.unfixed.push_back({{.workload = fix.workload,
                                .source = fix.source,
                                .severity = advise::Severity::error,
                                .code = advise::kind_of(code).code},
                               fix.blocker});
    }
  }
}

}  // namespace

ExitStatus run_check(const Options& options) {
  ProgressBar progress(2);
  progress.begin_stage("reading");
  manifest::Loader loader(options.ns, manifest::Loader::Purpose::review);
  const Snapshot snapshot = workload::prepare(read_input(loader, options), options.assumed);
  progress.begin_stage("checking");
  finish_early_on_interrupt();
  advise::CheckContext context(snapshot, effort_of(options),
                               workload_filter(options.target, options, snapshot),
                               [&](double done) { progress.report(done); });
  const advise::CheckResult review = advise::check(context);
  progress.clear();
  const report::InputSummary summary = summary_beside_findings(review.warnings, snapshot);
  const report::SourceTexts& texts = loader.texts();
  const ExitStatus status =
      good_news_if(!advise::reaches(review.findings, advise::severity_named(options.fail_on)));
  const report::HtmlInput html{snapshot, texts, summary, passes(status, summary, options)};
  print(options.output == "json"     ? report::findings_as_json(review, texts, summary)
        : options.output == "html"   ? report::findings_as_html(review, context.plan(), html)
        : options.output == "sarif"  ? report::findings_as_sarif(review, texts, summary, KUBESTOW_VERSION)
        : options.output == "github" ? report::findings_as_annotations(review.findings, texts)
        : options.output == "markdown"
            ? report::findings_as_markdown(review, texts, summary, page_style(options))
            : report::findings_as_text(review, texts, page_style(options)),
        summary, options);
  return status;
}

ExitStatus run_diff(const Options& options) {
  ProgressBar progress(2);
  progress.begin_stage("reading");
  const std::vector<manifest::NamedTexts> common = read_all(options.paths);
  std::set<std::string> common_files = {kube::kClusterSource};
  for (const manifest::NamedTexts& files : common) {
    for (const auto& [name, text] : files) common_files.insert(name);
  }
  std::string cluster_text;
  const auto read_side = [&](manifest::Loader& loader, const std::vector<std::string>& paths,
                             const std::optional<KubernetesVersion>& version) {
    std::vector<manifest::NamedTexts> inputs = common;
    absl::c_move(read_all(paths), std::back_inserter(inputs));
    Snapshot side = read_layers(loader, inputs, cluster_text, options);
    if (version) std::tie(side.version, side.version_source) = std::pair(*version, VersionSource::flag);
    return side;
  };
  manifest::Loader old_loader(options.ns, manifest::Loader::Purpose::review);
  manifest::Loader new_loader(options.ns, manifest::Loader::Purpose::review);
  const Snapshot before = read_side(old_loader, options.before_paths, options.before_version);
  const Snapshot after = read_side(new_loader, options.after_paths, options.after_version);
  progress.begin_stage("comparing");
  finish_early_on_interrupt();
  const advise::Difference difference = advise::compare(
      before, after,
      {options.assumed, effort_of(options), [&](double done) { progress.report(done); }, common_files});
  progress.clear();
  const report::ComparedTexts texts{old_loader.texts(), new_loader.texts()};
  const report::InputSummary summary{messages_of(difference.warnings), after.version, after.version_source};
  const ExitStatus status =
      good_news_if(!advise::reaches(difference.new_findings, advise::severity_named(options.fail_on)) &&
                   difference.after.pending_pods <= difference.before.pending_pods);
  const auto as_html = [&] {
    const Snapshot shown = workload::prepare(workload::with_own_pods(after), options.assumed);
    schedule::Cluster cluster(shown);
    return report::difference_as_html(
        difference, texts, capacity::make_plan(cluster, {.seed = options.seed, .minimises_cost = false}),
        {shown, texts.after, summary, passes(status, summary, options)});
  };
  print(options.output == "json"     ? report::difference_as_json(difference, texts, summary)
        : options.output == "html"   ? as_html()
        : options.output == "github" ? report::difference_as_annotations(difference, texts)
        : options.output == "markdown"
            ? report::difference_as_markdown(difference, texts, summary, page_style(options))
            : report::difference_as_text(difference, texts, page_style(options)),
        summary, options);
  return status;
}

ExitStatus run_fix(const Options& options) {
  ProgressBar progress(2);
  progress.begin_stage("reading");
  manifest::Loader loader(options.ns, manifest::Loader::Purpose::review);
  advise::EditedInput input(loader, read_input(loader, options), options.assumed);
  progress.begin_stage("trying edits");
  finish_early_on_interrupt();
  using Goal = advise::FixOptions::Goal;
  const Goal goal = options.fixes_upgrade    ? Goal::upgrade
                    : options.spread.empty() ? Goal::cure_findings
                    : options.strict         ? Goal::spread_strictly
                                             : Goal::spread;
  advise::Fixes fixes = advise::find_fixes(
      loader, input,
      {workload_filter(options.spread.empty() ? options.target : options.spread, options, input.original()),
       goal, effort_of(options), [&](double done) { progress.report(done); }, options.upgrade});
  progress.clear();
  const report::InputSummary summary = summary_beside_findings(fixes.warnings, input.original());
  const bool writes =
      options.write && !is_interrupted() && (summary.warnings.empty() || !options.warnings_as_errors);
  if (writes) write_files(fixes, loader);
  print(options.output == "json" ? report::fixes_as_json(fixes, loader.texts(), writes, summary)
        : options.output == "patch"
            ? report::fixes_as_patches(fixes)
            : report::fixes_as_text(fixes, loader.texts(), writes, page_style(options)),
        summary, options);
  return good_news_if(absl::c_none_of(fixes.unfixed, [](const advise::Unfixed& each) {
    return each.finding.severity == advise::Severity::error;
  }));
}

ExitStatus run_capacity(const Options& options) {
  ProgressBar progress(2);
  progress.begin_stage("reading");
  report::SourceTexts texts;
  const Snapshot snapshot = load(options, &texts);
  progress.begin_stage("counting");
  finish_early_on_interrupt();
  const advise::CapacityReview review =
      advise::review_capacity(snapshot, workload_filter(options.target, options, snapshot), options.seed);
  progress.clear();
  if (!options.target.empty() && review.headroom.empty() && !is_interrupted())
    throw InputError(options.target +
                     " has no number of replicas: that takes a workload such as a Deployment or StatefulSet");
  const report::InputSummary summary = summary_of(review.warnings, snapshot);
  const ExitStatus status = good_news_if(review.pending_pods == 0);
  const report::HtmlInput html{snapshot, texts, summary, passes(status, summary, options)};
  print(options.output == "json"   ? report::capacity_as_json(review, summary)
        : options.output == "html" ? report::capacity_as_html(review, html)
                                   : report::capacity_as_text(review, page_style(options)),
        summary, options);
  return status;
}

ExitStatus run_rebalance(const Options& options) {
  ProgressBar progress(2);
  progress.begin_stage("reading");
  const Snapshot snapshot = load(options);
  progress.begin_stage("rebalancing");
  const advise::Rebalancing result = advise::rebalance(
      simulate::Baseline(snapshot),
      options.target.empty() ? nullptr
                             : advise::Target(options.target, options.ns, snapshot).replica_group_filter());
  progress.clear();
  const report::InputSummary summary = summary_of({}, snapshot);
  print(options.output == "json" ? report::rebalancing_as_json(result, summary)
                                 : report::rebalancing_as_text(result, page_style(options)),
        summary, options);
  return good_news_if(result.left.empty());
}

}  // namespace kubestow::cli
