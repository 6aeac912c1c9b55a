#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/common_edits.h"
#include "advise/findings/kinds.h"
#include "model/phrases.h"
#include "model/requests.h"
#include "simulate/transitions.h"
#include "workload/quotas.h"

namespace kubestow::advise {
namespace {

std::vector<Edit> edits_against_deadlock(const CheckContext& context, const std::string& workload) {
  constexpr const char* kAntiAffinity =
      "/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution";
  std::vector<Edit> edits;
  for (const PodTemplateRef* each : context.editable_templates_of(workload)) {
    edits.insert(edits.end(), {spread_per_revision(*each), honor_taints(each->spec_location()),
                               count_per_revision(*each, kAntiAffinity, "the anti-affinity"),
                               let_old_pods_go_first(*each, false), let_old_pods_go_first(*each, true),
                               spread_for_anti_affinity(*each, context)});
  }
  return edits;
}

bool lacks_resources(const simulate::Verdict& verdict) {
  return absl::c_any_of(verdict.blockers, [](const schedule::Blocker& blocker) {
    return blocker.rule == schedule::BlockerRule::resources ||
           blocker.rule == schedule::BlockerRule::pod_limit;
  });
}

// Returns whether the verdict's trace is a rollout that stalls for lack of a node, of quota or of its disk.
// Replicas that are pending before the rollout begins are left to the unschedulable finding. Mere lack of
// room for a HorizontalPodAutoscaler's maximum does not count either, but a rule that caps the workload below
// that maximum does.
bool is_deadlock(const simulate::Verdict& verdict, const PodTemplateRef& pod_template) {
  const auto begins = absl::c_find_if(verdict.trace, [](const simulate::TraceStep& step) {
    return step.action == simulate::TraceAction::rollout;
  });
  if (verdict.property != simulate::Property::completes || verdict.is_beyond_the_model ||
      begins == verdict.trace.end())
    return false;
  const int running = absl::c_accumulate((begins - 1)->after.zones, 0,
                                         [](int sum, const auto& zone) { return sum + zone.second; });
  const bool is_capped = verdict.replicas > pod_template.set->wanted() && !pod_template.group->is_daemon() &&
                         pod_template.owner->sets.size() == 1 && !lacks_resources(verdict);
  return (running >= verdict.replicas ||
          (is_capped && verdict.run_blocker == simulate::RunBlocker::no_node)) &&
         (verdict.run_blocker == simulate::RunBlocker::no_node ||
          verdict.run_blocker == simulate::RunBlocker::quota ||
          verdict.run_blocker == simulate::RunBlocker::attached_elsewhere);
}

std::string advice_for(const PodTemplateRef& pod_template, int replicas) {
  const UpdateStrategy& update = pod_template.set->update;
  const bool daemon = pod_template.group->is_daemon();
  if (daemon && update.max_surge.value > 0)
    return "Let the old pod go first: maxSurge: 0 and maxUnavailable: 1.";
  if (!daemon && !pod_template.group->is_stateful() && !update.keeps_old_pods &&
      simulate::deployment_limits(update, replicas).unavailable == 0)
    return "Let an old pod go first: maxUnavailable: 1.";
  return "Make room for the new pods, or loosen the rule that keeps them out.";
}

std::vector<Finding> find_rollout_deadlock(CheckContext& context) {
  std::vector<Finding> findings;
  for (const simulate::Verdict& verdict : context.rollouts().verdicts) {
    const PodTemplateRef& pod_template = *context.template_of(verdict.workload);
    // A pod that is refused in any case is a finding of its own.
    if (!is_deadlock(verdict, pod_template) ||
        workload::lasting_blocker(*pod_template.example, context.snapshot()) ||
        (!findings.empty() && findings.back().workload == verdict.workload))
      continue;
    Finding& finding = findings.emplace_back(Finding{verdict.workload, pod_template.example->source});
    if (pod_template.set->update.line > 0) finding.source.line = pod_template.set->update.line;
    for (const schedule::Blocker& blocker : verdict.blockers) {
      if (blocker.source.file) finding.source = blocker.source;
    }
    finding.message =
        fmt::format("with {}, a rollout {}: {}", counted(verdict.replicas, "replica"),
                    verdict.holds == simulate::Holds::never ? "always stalls" : "can stall",
                    verdict.run_blocker == simulate::RunBlocker::quota ? verdict.trace.back().message
                    : verdict.run_blocker == simulate::RunBlocker::attached_elsewhere
                        ? verdict.trace.back().text
                        : schedule::details_of(verdict.blockers));
    finding.consequence =
        "The new version never finishes rolling out, and nothing will free the room that it waits for.";
    finding.advice = advice_for(pod_template, verdict.replicas);
    if (verdict.run_blocker == simulate::RunBlocker::quota)
      finding.advice =
          "Raise the quota, or let an old pod go first if the quota has room for the replicas alone.";
    if (!pod_template.set->recommendations.empty() && lacks_resources(verdict)) {
      const ResourceList requests = pod_requests(*pod_template.example->spec);
      finding.advice = fmt::format(
          "Its VerticalPodAutoscaler makes a new pod request {} cpu and {} memory; set maxAllowed to what a "
          "node has room for.",
          to_text(requests.value_or("cpu")),
          readable_amount("memory", requests.value_or("memory").in_units()));
    }
    if (verdict.run_blocker == simulate::RunBlocker::attached_elsewhere)
      finding.consequence =
          "The new pod waits for the disk, and the old pod may not go until the new one is ready.";
    const auto may_grow_after_all = [](const capacity::Group& group) {
      return group.limit_is_guess && !group.is_autoscaled;
    };
    if (verdict.run_blocker == simulate::RunBlocker::no_node &&
        absl::c_any_of(context.verdict_baseline().catalog().groups, may_grow_after_all)) {
      finding.severity = Severity::warning;
      finding.consequence += " A new node might help, but the input shows no autoscaler.";
    }
    finding.verdict = verdict;
    finding.edits = edits_against_deadlock(context, verdict.workload);
  }
  return findings;
}

}  // namespace

const FindingKind kRolloutDeadlock = {.code = "rollout-deadlock",
                                      .severity = Severity::error,
                                      .summary = "A rollout can stall for good",
                                      .find = find_rollout_deadlock,
                                      .edits_stay_local = true};

}  // namespace kubestow::advise
