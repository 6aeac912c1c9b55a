#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/common_edits.h"
#include "advise/findings/kinds.h"
#include "model/phrases.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_rollout_skew(CheckContext& context) {
  std::vector<Finding> findings;
  for (const simulate::Verdict& verdict : context.rollouts().verdicts) {
    if (verdict.run_blocker != simulate::RunBlocker::skew || verdict.is_beyond_the_model ||
        (!findings.empty() && findings.back().workload == verdict.workload))
      continue;
    const PodTemplateRef& pod_template = *context.template_of(verdict.workload);
    const bool surges =
        pod_template.set->controller == Controller::deployment && !pod_template.set->revision_label.empty();
    // Two kinds of constraint are not reported here: one that misses its own pods, which other findings
    // cover, and a ScheduleAnyway constraint that matchLabelKeys cannot improve.
    const auto rule = absl::c_find_if(pod_template.rules, [&](const StatedRule& each) {
      return each.kind == StatedRule::Kind::spread &&
             absl::c_linear_search(context.counted_by(each), &pod_template) &&
             (verdict.breaks_hard_rule ? each.hard : surges && !each.is_per_revision);
    });
    if (rule == pod_template.rules.end()) continue;
    const bool counts_old_pods = surges && !rule->is_per_revision;
    findings.push_back(
        {verdict.workload, rule->source,
         fmt::format("with {}, in {} {}", counted(verdict.replicas, "replica"),
                     verdict.holds == simulate::Holds::never ? "every run" : "some runs",
                     verdict.trace.back().text),
         counts_old_pods
             ? "The rule counts old pods that are about to go, and nothing evens the new ones out afterwards."
             : "Nothing evens the pods out afterwards.",
         counts_old_pods
             ? "Count each revision apart: matchLabelKeys: [" + pod_template.set->revision_label + "]."
             : "kubestow rebalance finds the evictions that restore it.",
         verdict});
    findings.back().rule = rule->description();
    for (const PodTemplateRef* each : context.editable_templates_of(verdict.workload))
      findings.back().edits.push_back(spread_per_revision(*each));
  }
  return findings;
}

}  // namespace

const FindingKind kRolloutSkew = {.code = "rollout-skew",
                                  .severity = Severity::warning,
                                  .summary = "A rollout can end outside the declared skew",
                                  .find = find_rollout_skew,
                                  .edits_stay_local = true};

}  // namespace kubestow::advise
