#include "advise/diff.h"

#include <absl/algorithm/container.h>

#include "advise/accepted_findings.h"
#include "model/interruption.h"
#include "workload/prepare.h"
#include "workload/what_if.h"

namespace kubestow::advise {
namespace {

using ComparedQuestion = std::tuple<std::string, std::string, simulate::Property, simulate::Size>;

// What is known of one side of the change.
struct Side {
  std::vector<Finding> findings;
  std::map<ComparedQuestion, simulate::Holds> verdicts;
  // What decides each workload's rollout: its pods' specs, its sizes and its strategy.
  std::map<std::string, std::vector<std::tuple<PodSpec, int, int, CountOrPercent, CountOrPercent>>>
      definitions;
  SideTotals totals;
  bool has_assumed_nodes = false;
  Warnings warnings;
};

SideTotals totals_once_rolled_out(const Snapshot& written, const std::set<std::string>& workloads,
                                  const DiffOptions& options) {
  Snapshot rolled_out = workload::with_own_pods(written);
  workload::forget_deployment(rolled_out, workloads);
  const Snapshot snapshot = workload::prepare(std::move(rolled_out), options.assumed);
  schedule::Cluster cluster(snapshot);
  const capacity::Plan plan = capacity::make_plan(cluster, {.seed = options.effort.seed});
  return {static_cast<int>(plan.pending.size()),
          static_cast<int>(snapshot.nodes.size() + plan.new_nodes.size()), plan.current_cost + plan.cost};
}

Side assess_side(const Snapshot& written, const std::set<std::string>& rolled_out, const DiffOptions& options,
                 double progress) {
  const Snapshot snapshot = workload::prepare(workload::with_own_pods(written), options.assumed);
  CheckContext context(snapshot, options.effort, {}, [&](double done) {
    if (options.on_progress) options.on_progress(progress + done / 2);
  });
  CheckResult review = check(context);
  Side side{.findings = std::move(review.findings),
            .has_assumed_nodes = snapshot.has_assumed_nodes(),
            .warnings = review.warnings};
  for (const std::string& warning : warnings_beside_findings(snapshot)) side.warnings.add({}, warning);
  side.totals = totals_once_rolled_out(written, rolled_out, options);
  for (const PodTemplateRef& each : context.templates()) {
    if (each.set != nullptr)
      side.definitions[each.workload].emplace_back(each.written(), each.set->wanted(),
                                                   context.most_replicas(each), each.set->update.max_surge,
                                                   each.set->update.max_unavailable);
  }
  const auto record = [&](const simulate::Forecast& forecast) {
    for (const simulate::Verdict& verdict : forecast.verdicts)
      side.verdicts[{verdict.workload, verdict.scenario, verdict.property, verdict.size}] = verdict.holds;
  };
  record(context.rollouts());
  const simulate::Baseline& baseline = context.verdict_baseline();
  simulate::ForecastOptions asked = context.forecast_options();
  asked.judges_other_sizes = false;
  if (baseline.has_several_zones()) record(simulate::forecast_outages(baseline, "", "", asked));
  if (baseline.node_count() > 0) record(simulate::forecast_drain(baseline, {}, asked));
  return side;
}

// Whether the finding rests on a run that the other side may have too, and merely did not come upon. That is
// so if the workload is the same there, and has the verdict `unknown`.
bool may_be_on_both_sides(const Finding& finding, const Side& own, const Side& other) {
  if (!finding.verdict || finding.verdict->holds == simulate::Holds::never) return false;
  const auto verdict = other.verdicts.find(
      {finding.workload, finding.verdict->scenario, finding.verdict->property, finding.verdict->size});
  return finding.severity != Severity::error && verdict != other.verdicts.end() &&
         verdict->second == simulate::Holds::unknown && other.definitions.contains(finding.workload) &&
         own.definitions.at(finding.workload) == other.definitions.at(finding.workload);
}

std::vector<Finding> findings_only_in(const Side& own, const Side& other) {
  const AcceptedFindings known(other.findings);
  std::vector<Finding> findings;
  absl::c_copy_if(own.findings, std::back_inserter(findings), [&](const Finding& finding) {
    return !known.includes(finding) && !may_be_on_both_sides(finding, own, other);
  });
  return findings;
}

std::vector<ChangedVerdict> changed_verdicts(const Side& before, const Side& after) {
  std::vector<ChangedVerdict> changes;
  for (const auto& [question, holds] : after.verdicts) {
    const auto was = before.verdicts.find(question);
    if (was == before.verdicts.end() || was->second == holds) continue;
    // Whether a bad run has been found for an unproved property may be a matter of chance.
    if (std::min(was->second, holds) == simulate::Holds::unknown &&
        std::max(was->second, holds) == simulate::Holds::sometimes)
      continue;
    const auto& [workload, scenario, property, size] = question;
    changes.push_back({workload, scenario, property, size, was->second, holds});
  }
  absl::c_stable_sort(changes, [](const ChangedVerdict& a, const ChangedVerdict& b) {
    return std::pair(a.is_worse(), a.after) > std::pair(b.is_worse(), b.after);
  });
  return changes;
}

// An object that the change drops from the manifests is still in the cluster below them.
template <typename Object>
void warn_of_removed_objects(const std::vector<Object>& before, const std::vector<Object>& after,
                             const std::set<std::string>& common_files, Warnings& warnings) {
  std::set<std::string> overlaid;
  for (const Object& object : before) {
    if (!common_files.contains(*object.source.file)) overlaid.insert(object.full_name());
  }
  for (const Object& object : after) {
    if (common_files.contains(*object.source.file) && overlaid.contains(object.full_name()))
      warnings.add({}, object.full_name() +
                           " is in --before and not in --after; the cluster's copy of it is taken to stay");
  }
}

}  // namespace

Difference compare(const Snapshot& before, const Snapshot& after, const DiffOptions& options) {
  // A workload with a new template on either side is deployed afresh on both, so that the totals compare
  // alike.
  std::set<std::string> rolled_out;
  for (const Snapshot* side : {&before, &after}) {
    for (const Workload& workload : side->workloads) {
      if (absl::c_any_of(workload.sets, [](const PodSet& set) { return set.earlier_pod.has_value(); }))
        rolled_out.insert(workload.full_name());
    }
  }
  const Side old_side = assess_side(before, rolled_out, options, 0);
  const Side new_side = assess_side(after, rolled_out, options, 0.5);
  Difference difference{findings_only_in(new_side, old_side),
                        findings_only_in(old_side, new_side),
                        changed_verdicts(old_side, new_side),
                        old_side.totals,
                        new_side.totals,
                        new_side.has_assumed_nodes,
                        new_side.warnings};
  // The two sides were then not explored alike, so a difference between their verdicts means nothing.
  if (is_interrupted()) {
    difference.changed_verdicts.clear();
    for (std::vector<Finding>* findings : {&difference.new_findings, &difference.resolved_findings})
      std::erase_if(*findings, [](const Finding& finding) { return finding.verdict.has_value(); });
  }
  // A workload that can no longer be read or run has merely hidden its other findings.
  std::erase_if(difference.resolved_findings, [&](const Finding& resolved) {
    return absl::c_any_of(difference.new_findings, [&](const Finding& added) {
      return added.workload == resolved.workload && added.code != resolved.code &&
             (added.code == "invalid-field" || added.code == "unschedulable");
    });
  });
  difference.warnings.add_all(old_side.warnings);
  warn_of_removed_objects(before.workloads, after.workloads, options.common_files, difference.warnings);
  warn_of_removed_objects(before.budgets, after.budgets, options.common_files, difference.warnings);
  return difference;
}

}  // namespace kubestow::advise
