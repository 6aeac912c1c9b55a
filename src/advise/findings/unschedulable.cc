#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/common_edits.h"
#include "advise/eligibility.h"
#include "advise/findings/kinds.h"
#include "model/phrases.h"

namespace kubestow::advise {
namespace {

// Extends the edit to set maxUnavailable above the number of pending replicas. The old pods' anti-affinity
// keeps new pods out of their domains, so an old pod must be able to go although others are already pending.
Edit with_room_to_roll(Edit edit, const PodTemplateRef& pod_template, int pending) {
  const std::string& path = pod_template.set->paths.rolling_update;
  const bool applies = !path.empty() && pod_template.set->update.type == UpdateStrategy::Type::rolling;
  edit.summary += fmt::format(", with maxUnavailable: {}", pending + 1);
  edit.tradeoff +=
      "; maxUnavailable need only be so high for this rollout, in which the scheduler may wait five minutes "
      "at each step";
  edit.apply = [=, first = edit.apply](Json& object) {
    const Json before = object;
    if (applies) first(object);
    if (object != before) object[Json::json_pointer(path)]["maxUnavailable"] = pending + 1;
  };
  return edit;
}

bool has(const schedule::Diagnosis& diagnosis, schedule::BlockerRule rule) {
  return absl::c_any_of(diagnosis.blockers,
                        [&](const schedule::Blocker& blocker) { return blocker.rule == rule; });
}

// Other findings cover crowded-out DaemonSet pods and exhausted subnets. A scheduling gate is there on
// purpose, a pod that waits for its turn has no fault of its own, and one that is not modelled may well run.
bool is_relevant(const capacity::StuckPod& stuck) {
  using enum schedule::BlockerRule;
  const schedule::Diagnosis& diagnosis = *stuck.diagnosis;
  if (has(diagnosis, quota) || has(diagnosis, admission) || has(diagnosis, reported) ||
      (stuck.pod->status.event && !stuck.pod->node_name.empty()))
    return true;
  return !stuck.pod->is_daemon() && !diagnosis.blockers.empty() && !has(diagnosis, gated) &&
         !diagnosis.subnet_is_exhausted && !diagnosis.message.empty();
}

// Returns whether the workload has pods of an earlier template and a rollout that always completes. Such pods
// are in the way only until they are replaced.
bool will_be_rolled_out(CheckContext& context, const std::string& workload) {
  const PodTemplateRef* pod_template = context.template_of(workload);
  return pod_template != nullptr && pod_template->set != nullptr && pod_template->set->outdated &&
         absl::c_any_of(context.rollouts().verdicts, [&](const simulate::Verdict& verdict) {
           return verdict.workload == workload && verdict.property == simulate::Property::completes &&
                  verdict.replicas == pod_template->set->wanted() && verdict.holds == simulate::Holds::always;
         });
}

bool has_running_sibling(CheckContext& context, const Pod& pod) {
  const auto is_sibling = [&](const Pod& other) {
    return other.ns == pod.ns && other.owner.name == pod.owner.name && other.owner.kind == pod.owner.kind;
  };
  return absl::c_any_of(context.plan().placements,
                        [&](const capacity::Placement& placement) { return is_sibling(*placement.pod); }) ||
         absl::c_any_of(context.snapshot().pods,
                        [&](const auto& other) { return !other->node_name.empty() && is_sibling(*other); });
}

std::vector<Finding> find_unschedulable(CheckContext& context) {
  std::vector<Finding> findings;
  for (const auto& [stuck, count] : context.stuck_workloads(is_relevant)) {
    const schedule::Diagnosis& diagnosis = *stuck.diagnosis;
    // A real cluster may well have more nodes than the assumed one, and may run the pods that this pod's
    // affinity asks for.
    if (context.snapshot().has_assumed_nodes() && !stuck.pod->blocker &&
        (has(diagnosis, schedule::BlockerRule::affinity) ||
         !zones_where_a_new_node_helps(context.scheduler(), stuck.pod).empty())) {
      continue;
    }
    if (will_be_rolled_out(context, stuck.pod->workload_name())) continue;
    Finding& finding = findings.emplace_back(Finding{stuck.pod->workload_name(), stuck.pod->source});
    finding.message =
        fmt::format("{} of its pods cannot run: {}", count, schedule::details_of(diagnosis.blockers));
    finding.consequence = context.baseline().catalog().offerings.empty()
                              ? "They stay pending."
                              : "They stay pending, however the node groups grow.";
    finding.advice = stuck.pod->node_name.empty() && !has(diagnosis, schedule::BlockerRule::reported)
                         ? "kubestow explain lists remedies that it has tried."
                         : "Start from the cluster's message, as the input does not show the cause.";
    if (const PodBlockerPtr& blocker = stuck.pod->blocker;
        blocker && blocker->kind != PodBlocker::Kind::reported) {
      finding.source = source_of_refusal(*stuck.pod, *blocker);
      finding.consequence = "They are never created.";
      if (!blocker->remedy.empty()) finding.advice = as_sentence(blocker->remedy);
    }
    if (stuck.pod->owner.kind.ends_with("Job") && has_running_sibling(context, *stuck.pod)) {
      finding.severity = Severity::note;
      finding.consequence = "They wait until the Job's other pods finish.";
    }
    for (const PodTemplateRef* each : context.editable_templates_of(finding.workload)) {
      const Edit as_spread = spread_for_anti_affinity(*each, context);
      finding.edits.insert(finding.edits.end(),
                           {honor_taints(each->spec_location()), honor_node_affinity(each->spec_location()),
                            as_spread, with_room_to_roll(as_spread, *each, count)});
    }
    for (const schedule::Blocker& blocker : diagnosis.blockers) {
      if (blocker.source.file) finding.source = blocker.source;
    }
  }
  return findings;
}

}  // namespace

const FindingKind kUnschedulable = {.code = "unschedulable",
                                    .severity = Severity::error,
                                    .summary = "Some replica cannot run, even with every node group grown",
                                    .find = find_unschedulable,
                                    .why_no_edit = "no edit that keeps its rules makes room",
                                    .may_come_from_others = true};

}  // namespace kubestow::advise
