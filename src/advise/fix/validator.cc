#include "advise/fix/validator.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

namespace kubestow::advise {
namespace {

using RolloutStage = EditedInput::RolloutStage;

// Returns whether a new finding counts against an edit. Notes do not, and neither does a finding about where
// pods run now, which says nothing about the edit.
bool is_about_the_spec(const Finding& finding) {
  return finding.severity != Severity::note && !kind_of(finding.code).is_about_running_pods;
}

}  // namespace

// Returns the workload and those that share a spread constraint, an affinity term or a budget with it, before
// or after the edits. Only these are assessed, so an effect on any other workload goes unnoticed.
std::set<std::string> FixValidator::related_workloads(const EditedObjects& objects) {
  std::set<std::string> workloads = {workload_};
  for (const EditedObjects* each : {&before_, &objects}) {
    const CheckContext& context = assessments_.of(*each, RolloutStage::as_checked).context();
    const Snapshot& snapshot = context.snapshot();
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

// Returns whether the edits lower the number of the workload's findings with the code `cure_`, at this
// moment. Running pods keep their old rules, so a finding may go only at RolloutStage::afterwards.
bool FixValidator::cures(const EditedObjects& objects, RolloutStage stage) {
  const int left = assessments_.of(objects, stage).count(workload_, cure_);
  return left < assessments_.of(before_, stage).count(workload_, cure_);
}

// Judges the rollout from the present state to the edited workload. One that can stall is an objection. One
// that is not proved, though no run stalled, is a caveat: `check` has no finding for it either.
FixValidator::Validation FixValidator::judge_applying(const EditedObjects& objects) {
  const auto is_changed = [&](const std::string& name) {
    return objects.contains(name) && (!before_.contains(name) || before_.at(name) != objects.at(name));
  };
  if (!is_changed(workload_) && !is_changed(input_.template_holder_of(workload_))) return {};
  for (const simulate::Verdict& verdict :
       assessments_.of(objects, RolloutStage::applying).context().rollouts().verdicts) {
    if (verdict.property != simulate::Property::completes || verdict.holds == simulate::Holds::always ||
        verdict.size != simulate::Size::current ||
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
    const auto before = [&]() -> Assessment& {
      return assessments_.of(before_, RolloutStage::afterwards, workloads);
    };
    Assessment& after = assessments_.of(objects, RolloutStage::afterwards, workloads);
    after.complete();
    const int left = after.count(workload_, cure_);
    if (left > 0 && left >= before().count(workload_, cure_))
      return {"the finding comes back once the edit is rolled out"};
    for (const Finding& finding : after.findings()) {
      if (!is_about_the_spec(finding) ||
          after.count(finding.workload, finding.code) <= before().count(finding.workload, finding.code))
        continue;
      std::string text =
          fmt::format("{} gets the finding {}: {}", finding.workload, finding.code, finding.message);
      if (finding.severity == Severity::error) return {std::move(text)};
      validation.regressions.push_back(std::move(text));
    }
    absl::c_move(after.verdicts_worse_than(before), std::back_inserter(validation.regressions));
    return validation;
  } catch (const InputError& error) {
    return {"the result is invalid: " + error.cause()};
  }
}

}  // namespace kubestow::advise
