#include "advise/fix/trial.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/phrases.h"
#include "simulate/situation.h"

namespace kubestow::advise {
namespace {

using Moment = Workbench::Moment;

std::string phrase_for(const simulate::Verdict& verdict, simulate::Event event) {
  const std::string who = fmt::format("{} at {}", verdict.workload, counted(verdict.replicas, "replica"));
  if (event == simulate::Event::rollout)
    return who + (verdict.property == simulate::Property::completes ? " completes a rollout"
                                                                    : " keeps its spread in a rollout");
  if (event == simulate::Event::outage)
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

// A finding about where pods run now says nothing about an edit.
bool is_about_the_spec(const Finding& finding) {
  return finding.severity != Severity::note && finding.code != "replicas-colocated";
}

}  // namespace

Trial::Trial(const Workbench& workbench, const Edits& before, std::string workload, std::string_view cure,
             simulate::Effort effort)
    : workbench_(workbench), before_(before), workload_(std::move(workload)), cure_(cure), effort_(effort) {}

// The workload, and those that it is tied to by a rule or a budget, before or after.
std::set<std::string> Trial::concerned(const Edits& edits) const {
  std::set<std::string> workloads = {workload_};
  for (const Edits* each : {&before_, &edits}) {
    const Snapshot snapshot = workbench_.snapshot(*each);
    const Inspection inspection(snapshot);
    const Subject* own = inspection.subject_named(workload_);
    const std::vector<const DisruptionBudget*> budgets = own != nullptr
                                                             ? workload::budgets_of(*own->example, snapshot)
                                                             : std::vector<const DisruptionBudget*>{};
    for (const Subject& subject : inspection.subjects()) {
      if (absl::c_any_of(budgets,
                         [&](const DisruptionBudget* budget) { return budget->covers(*subject.example); }))
        workloads.insert(subject.workload);
      for (const StatedRule& rule : subject.rules) {
        for (const Subject* other : inspection.counted_by(rule)) {
          if (subject.workload == workload_ || other->workload == workload_)
            workloads.insert({subject.workload, other->workload});
        }
      }
    }
  }
  return workloads;
}

Assessment Trial::assess(const Edits& edits, Moment moment, const std::set<std::string>& workloads,
                         bool with_verdicts) const {
  const Snapshot snapshot = workbench_.snapshot(edits, workload_, moment);
  Inspection inspection(snapshot, effort_,
                        [&](const std::string& workload) { return workloads.contains(workload); });
  Assessment assessment{check(inspection).findings};
  if (!with_verdicts) return assessment;
  const auto record = [&](const simulate::Forecast& forecast, simulate::Event event) {
    for (const simulate::Verdict& verdict : forecast.verdicts)
      assessment.verdicts[phrase_for(verdict, event)] = verdict.holds;
  };
  record(inspection.rollouts(), simulate::Event::rollout);
  const simulate::World& world = inspection.world();
  if (absl::c_count_if(world.zones(), [](const std::string& zone) { return !zone.empty(); }) > 1)
    record(simulate::forecast_outages(world, "", "", inspection.forecast_options()), simulate::Event::outage);
  // An upgrade moves every pod of the cluster, and shows nothing more about a workload that no budget holds.
  const auto is_held = [&](const Subject& subject) {
    return workloads.contains(subject.workload) && !workload::budgets_of(*subject.example, snapshot).empty();
  };
  if (absl::c_any_of(inspection.subjects(), is_held))
    record(simulate::forecast_drain(world, {}, inspection.forecast_options()), simulate::Event::upgrade);
  return assessment;
}

const Assessment& Trial::baseline(const std::set<std::string>& workloads) {
  const auto [entry, is_new] = baselines_.try_emplace(workloads);
  if (is_new) entry->second = assess(before_, Moment::afterwards, workloads, true);
  return entry->second;
}

int Trial::uncured(const Assessment& assessment) const { return count_of(assessment, workload_, cure_); }

// Running pods keep their old rules, so with them a finding may go only once they are replaced.
bool Trial::cures(const Edits& edits, Moment moment) {
  const std::set<std::string> alone = {workload_};
  const auto [before, is_new] = uncured_before_.try_emplace(moment);
  if (is_new) before->second = uncured(assess(before_, moment, alone, false));
  return uncured(assess(edits, moment, alone, false)) < before->second;
}

std::string Trial::objection_to_applying(const Edits& edits) {
  const auto edited = edits.find(workload_);
  const auto earlier = before_.find(workload_);
  if (edited == edits.end() || (earlier != before_.end() && earlier->second == edited->second)) return "";
  const Snapshot snapshot = workbench_.snapshot(edits, workload_, Moment::applying);
  Inspection inspection(snapshot, effort_,
                        [&](const std::string& workload) { return workload == workload_; });
  const Subject* subject = inspection.subject_named(workload_);
  simulate::ForecastOptions options = inspection.forecast_options();
  if (subject != nullptr && subject->set != nullptr && subject->owner->sets.size() == 1)
    options.replicas = subject->set->wanted();
  for (const simulate::Verdict& verdict : simulate::forecast_rollouts(inspection.world(), options).verdicts) {
    if (verdict.property != simulate::Property::completes || verdict.holds == simulate::Holds::always ||
        verdict.obstacle == simulate::Obstacle::held_by_author)
      continue;
    if (verdict.holds == simulate::Holds::unknown)
      return "the rollout from the present state cannot be proved to complete: " + verdict.basis;
    const std::string details = schedule::details_of(verdict.blockers);
    return "the rollout from the present state can stall: " +
           (details.empty() && !verdict.trace.empty() ? verdict.trace.back().text : details);
  }
  return "";
}

Trial::Judgement Trial::judge(const Edits& edits) {
  try {
    // Cheapest first: most candidates fail at once.
    if (!cure_.empty() && !cures(edits, Moment::as_checked) &&
        !(workbench_.has_pods(workload_) && cures(edits, Moment::afterwards)))
      return {"the finding stays"};
    if (std::string objection = objection_to_applying(edits); !objection.empty())
      return {std::move(objection)};
    const std::set<std::string> workloads = concerned(edits);
    const Assessment& before = baseline(workloads);
    const Assessment after = assess(edits, Moment::afterwards, workloads, true);
    if (uncured(after) > 0 && uncured(after) >= uncured(before))
      return {"the finding comes back once the edit is rolled out"};
    Judgement judgement;
    for (const Finding& finding : after.findings) {
      if (!is_about_the_spec(finding) ||
          count_of(after, finding.workload, finding.code) <= count_of(before, finding.workload, finding.code))
        continue;
      std::string text =
          fmt::format("{} gets the finding {}: {}", finding.workload, finding.code, finding.message);
      if (finding.severity == Severity::error) return {std::move(text)};
      judgement.regressions.push_back(std::move(text));
    }
    for (const auto& [phrase, holds] : after.verdicts) {
      const auto was = before.verdicts.find(phrase);
      if (was != before.verdicts.end() && holds > was->second && holds != simulate::Holds::unknown &&
          was->second != simulate::Holds::unknown)
        judgement.regressions.push_back(
            fmt::format("{}: {}, where it was {}", phrase, name_of(holds), name_of(was->second)));
    }
    return judgement;
  } catch (const InputError& error) {
    return {"the result is invalid: " + error.cause()};
  }
}

}  // namespace kubestow::advise
