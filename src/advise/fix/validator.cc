#include "advise/fix/validator.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/phrases.h"

namespace kubestow::advise {
namespace {

using RolloutStage = EditedInput::RolloutStage;

std::string phrase_for(const VerdictKey& verdict) {
  const std::string who = fmt::format("{} at {}", verdict.workload, counted(verdict.replicas, "replica"));
  if (verdict.disruption == simulate::Disruption::rollout)
    return who + (verdict.property == simulate::Property::completes ? " completes a rollout"
                                                                    : " keeps its spread in a rollout");
  if (verdict.disruption == simulate::Disruption::outage)
    return fmt::format("{} {} the loss of {}", who,
                       verdict.property == simulate::Property::survives ? "survives" : "recovers from",
                       verdict.scenario);
  return who + (verdict.property == simulate::Property::completes ? " lets an upgrade complete"
                                                                  : " recovers from an upgrade");
}

int count_of(const Assessment& assessment, const std::string& workload, std::string_view code) {
  return static_cast<int>(absl::c_count_if(assessment.findings, [&](const Finding& finding) {
    return finding.workload == workload && finding.code == code;
  }));
}

// Returns whether a new finding counts against an edit. Notes do not, and neither does a finding about where
// pods run now, which says nothing about the edit.
bool is_about_the_spec(const Finding& finding) {
  return finding.severity != Severity::note && !kind_of(finding.code).is_about_running_pods;
}

}  // namespace

FixValidator::FixValidator(const EditedInput& input, const EditedObjects& before, std::string workload,
                           std::string_view cure, simulate::Effort effort)
    : input_(input), before_(before), workload_(std::move(workload)), cure_(cure), effort_(effort) {}

// Returns the workload and those that share a spread constraint, an affinity term or a budget with it, before
// or after the edits. Only these are assessed, so an effect on any other workload goes unnoticed.
std::set<std::string> FixValidator::related_workloads(const EditedObjects& objects) const {
  std::set<std::string> workloads = {workload_};
  for (const EditedObjects* each : {&before_, &objects}) {
    const Snapshot snapshot = input_.snapshot(*each);
    const CheckContext context(snapshot);
    const PodTemplateRef* own = context.template_of(workload_);
    const std::vector<const DisruptionBudget*> budgets = own != nullptr
                                                             ? workload::budgets_of(*own->example, snapshot)
                                                             : std::vector<const DisruptionBudget*>{};
    for (const PodTemplateRef& pod_template : context.templates()) {
      if (absl::c_any_of(
              budgets, [&](const DisruptionBudget* budget) { return budget->covers(*pod_template.example); }))
        workloads.insert(pod_template.workload);
      for (const StatedRule& rule : pod_template.rules) {
        for (const PodTemplateRef* other : context.counted_by(rule)) {
          if (pod_template.workload == workload_ || other->workload == workload_)
            workloads.insert({pod_template.workload, other->workload});
        }
      }
    }
  }
  return workloads;
}

Assessment FixValidator::assess(const EditedObjects& objects, RolloutStage stage,
                                const std::set<std::string>& workloads, bool with_verdicts) const {
  const Snapshot snapshot = input_.snapshot(objects, workload_, stage);
  CheckContext context(snapshot, effort_,
                       [&](const std::string& workload) { return workloads.contains(workload); });
  Assessment assessment{check(context).findings};
  if (!with_verdicts) return assessment;
  const auto record = [&](const simulate::Forecast& forecast, simulate::Disruption disruption) {
    for (const simulate::Verdict& verdict : forecast.verdicts)
      assessment
          .verdicts[{verdict.workload, verdict.replicas, disruption, verdict.scenario, verdict.property}] =
          verdict.holds;
  };
  record(context.rollouts(), simulate::Disruption::rollout);
  const simulate::Baseline& baseline = context.verdict_baseline();
  if (baseline.has_several_zones())
    record(simulate::forecast_outages(baseline, "", "", context.forecast_options()),
           simulate::Disruption::outage);
  // An upgrade is costly to simulate, as it moves every pod of the cluster. As a heuristic it is skipped
  // unless a budget covers one of the workloads, since only a budget can refuse their evictions.
  const auto has_budget = [&](const PodTemplateRef& pod_template) {
    return workloads.contains(pod_template.workload) &&
           !workload::budgets_of(*pod_template.example, snapshot).empty();
  };
  if (absl::c_any_of(context.templates(), has_budget))
    record(simulate::forecast_drain(baseline, {}, context.forecast_options()),
           simulate::Disruption::drain_in_turn);
  return assessment;
}

const Assessment& FixValidator::assessment_before(const std::set<std::string>& workloads) {
  const auto [entry, is_new] = assessments_before_.try_emplace(workloads);
  if (is_new) entry->second = assess(before_, RolloutStage::afterwards, workloads, true);
  return entry->second;
}

int FixValidator::uncured(const Assessment& assessment) const {
  return count_of(assessment, workload_, cure_);
}

// Returns whether the edits lower the number of the workload's findings with the code `cure_`, at this
// moment. Running pods keep their old rules, so a finding may go only at RolloutStage::afterwards.
bool FixValidator::cures(const EditedObjects& objects, RolloutStage stage) {
  const std::set<std::string> alone = {workload_};
  const auto [before, is_new] = uncured_before_.try_emplace(stage);
  if (is_new) before->second = uncured(assess(before_, stage, alone, false));
  return uncured(assess(objects, stage, alone, false)) < before->second;
}

// Judges the rollout from the present state to the edited workload. One that can stall is an objection. One
// that is not proved, though no run stalled, is a caveat: `check` has no finding for it either.
FixValidator::Validation FixValidator::judge_applying(const EditedObjects& objects) {
  const auto is_changed = [&](const std::string& name) {
    return objects.contains(name) && (!before_.contains(name) || before_.at(name) != objects.at(name));
  };
  if (!is_changed(workload_) && !is_changed(input_.template_holder_of(workload_))) return {};
  const Snapshot snapshot = input_.snapshot(objects, workload_, RolloutStage::applying);
  CheckContext context(snapshot, effort_, [&](const std::string& workload) { return workload == workload_; });
  const PodTemplateRef* pod_template = context.template_of(workload_);
  simulate::ForecastOptions options = context.forecast_options();
  if (pod_template != nullptr && pod_template->set != nullptr && pod_template->owner->sets.size() == 1)
    options.replicas = pod_template->set->wanted();
  for (const simulate::Verdict& verdict :
       simulate::forecast_rollouts(context.verdict_baseline(), options).verdicts) {
    if (verdict.property != simulate::Property::completes || verdict.holds == simulate::Holds::always ||
        verdict.run_blocker == simulate::RunBlocker::held_by_strategy)
      continue;
    if (verdict.holds == simulate::Holds::unknown && verdict.trace.empty())
      return {.caveat = "its rollout is not proved to complete: " + verdict.basis};
    const std::string details = schedule::details_of(verdict.blockers);
    return {"the rollout from the present state can stall: " +
            (details.empty() && !verdict.trace.empty() ? verdict.trace.back().text : details)};
  }
  return {};
}

FixValidator::Validation FixValidator::validate(const EditedObjects& objects) {
  try {
    // The cheapest test comes first, as most candidates fail it.
    if (!cure_.empty() && !cures(objects, RolloutStage::as_checked) &&
        !(input_.has_pods(workload_) && cures(objects, RolloutStage::afterwards)))
      return {"the finding stays", true};
    Validation validation = judge_applying(objects);
    if (!validation.objection.empty()) return validation;
    const std::set<std::string> workloads = related_workloads(objects);
    const Assessment& before = assessment_before(workloads);
    const Assessment after = assess(objects, RolloutStage::afterwards, workloads, true);
    if (uncured(after) > 0 && uncured(after) >= uncured(before))
      return {"the finding comes back once the edit is rolled out"};
    for (const Finding& finding : after.findings) {
      if (!is_about_the_spec(finding) ||
          count_of(after, finding.workload, finding.code) <= count_of(before, finding.workload, finding.code))
        continue;
      std::string text =
          fmt::format("{} gets the finding {}: {}", finding.workload, finding.code, finding.message);
      if (finding.severity == Severity::error) return {std::move(text)};
      validation.regressions.push_back(std::move(text));
    }
    const auto from_findings = std::ssize(validation.regressions);
    for (const auto& [key, holds] : after.verdicts) {
      const auto was = before.verdicts.find(key);
      if (was != before.verdicts.end() && holds > was->second && holds != simulate::Holds::unknown &&
          was->second != simulate::Holds::unknown)
        validation.regressions.push_back(
            fmt::format("{}: {}, where it was {}", phrase_for(key), name_of(holds), name_of(was->second)));
    }
    std::sort(validation.regressions.begin() + from_findings, validation.regressions.end());
    return validation;
  } catch (const InputError& error) {
    return {"the result is invalid: " + error.cause()};
  }
}

}  // namespace kubestow::advise
