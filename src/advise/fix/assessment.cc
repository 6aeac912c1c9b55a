#include "advise/fix/assessment.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include "model/phrases.h"

namespace kubestow::advise {
namespace {

std::string phrase_for(const simulate::Verdict& verdict, simulate::Disruption disruption) {
  const std::string who = fmt::format("{} at {}", verdict.workload, counted(verdict.replicas, "replica"));
  if (disruption == simulate::Disruption::rollout)
    return who + (verdict.property == simulate::Property::completes ? " completes a rollout"
                                                                    : " keeps its spread in a rollout");
  if (disruption == simulate::Disruption::outage)
    return fmt::format("{} {} the loss of {}", who,
                       verdict.property == simulate::Property::survives ? "survives" : "recovers from",
                       verdict.scenario);
  return who + (verdict.property == simulate::Property::completes ? " lets an upgrade complete"
                                                                  : " recovers from an upgrade");
}

}  // namespace

Assessment::Assessment(Snapshot snapshot, std::set<std::string> workloads, simulate::Effort effort)
    : snapshot_(std::move(snapshot)),
      workloads_(std::move(workloads)),
      context_(snapshot_, effort,
               [this](const std::string& workload) { return workloads_.contains(workload); }) {}

const std::vector<Finding>& Assessment::findings() {
  return findings_ ? *findings_ : findings_.emplace(check(context_).findings);
}

int Assessment::count(const std::string& workload, std::string_view code) {
  if (!findings_ && !findings_by_code_.contains(code))
    findings_by_code_[code] = findings_with_code(context_, code);
  return static_cast<int>(absl::c_count_if(
      findings_ ? *findings_ : findings_by_code_[code],
      [&](const Finding& finding) { return finding.workload == workload && finding.code == code; }));
}

std::vector<Assessment::Event> Assessment::events() const {
  std::vector<Event> all = {{simulate::Disruption::rollout, ""}};
  const simulate::Baseline& baseline = context_.verdict_baseline();
  for (const std::string& zone : baseline.zones()) {
    if (!zone.empty() && baseline.has_several_zones()) all.emplace_back(simulate::Disruption::outage, zone);
  }
  // An upgrade is costly to simulate, as it moves every pod of the cluster. As a heuristic it is skipped
  // unless a budget covers one of the workloads, since only a budget can refuse their evictions.
  const auto has_budget = [&](const PodTemplateRef& pod_template) {
    return workloads_.contains(pod_template.workload) &&
           !workload::budgets_of(*pod_template.example, snapshot_).empty();
  };
  if (absl::c_any_of(context_.templates(), has_budget))
    all.emplace_back(simulate::Disruption::drain_in_turn, "");
  return all;
}

void Assessment::complete() {
  std::vector<Event> wanted = events();
  std::erase_if(wanted, [&](const Event& event) { return !verdicts_.try_emplace(event).second; });
  tbb::parallel_for_each(wanted, [&](const Event& event) {
    if (event.first == simulate::Disruption::rollout) {
      findings();
    } else {
      verdicts_.at(event) = forecast(event);
    }
  });
}

const std::vector<simulate::Verdict>& Assessment::verdicts(const Event& event) {
  if (event.first == simulate::Disruption::rollout) return context_.rollouts().verdicts;
  const auto [entry, is_new] = verdicts_.try_emplace(event);
  if (is_new) entry->second = forecast(event);
  return entry->second;
}

std::vector<simulate::Verdict> Assessment::forecast(const Event& event) const {
  const auto& [disruption, zone] = event;
  // `outage` and `drain` share their budget among all the workloads, so a few of them get a share here too.
  constexpr std::int64_t kPodsWithWholeBudget = 32;
  constexpr std::int64_t kSmallestShare = 32;
  simulate::ForecastOptions options = context_.forecast_options();
  options.effort.budget =
      1 + options.effort.budget /
              std::clamp<std::int64_t>(std::ssize(snapshot_.pods) / kPodsWithWholeBudget, 1, kSmallestShare);
  options.effort.shortens_traces = false;
  const simulate::Baseline& baseline = context_.verdict_baseline();
  return (disruption == simulate::Disruption::outage ? simulate::forecast_outages(baseline, zone, "", options)
                                                     : simulate::forecast_drain(baseline, {}, options))
      .verdicts;
}

std::vector<std::string> Assessment::verdicts_worse_than(absl::FunctionRef<Assessment&()> before) {
  std::vector<std::string> worse;
  for (const Event& event : events()) {
    for (const simulate::Verdict& now : verdicts(event)) {
      // Most verdicts are not bad, and then the state before need not be explored at all.
      if (now.holds < simulate::Holds::sometimes || !absl::c_linear_search(before().events(), event))
        continue;
      for (const simulate::Verdict& was : before().verdicts(event)) {
        if (was.workload == now.workload && was.replicas == now.replicas && was.property == now.property &&
            was.holds < now.holds && was.holds != simulate::Holds::unknown)
          worse.push_back(fmt::format("{}: {}, where it was {}", phrase_for(now, event.first),
                                      name_of(now.holds), name_of(was.holds)));
      }
    }
  }
  absl::c_sort(worse);
  return worse;
}

Assessment& Assessments::of(const EditedObjects& objects, EditedInput::RolloutStage stage,
                            std::set<std::string> workloads) {
  // The pods of the input are the earlier template's deployment.
  if (has_pods_ && stage == EditedInput::RolloutStage::applying)
    stage = EditedInput::RolloutStage::as_checked;
  workloads.insert(workload_);
  for (const auto& [key, assessment] : known_) {
    if (key == std::tie(stage, workloads, objects)) return *assessment;
  }
  auto made = std::make_unique<Assessment>(input_.snapshot(objects, workload_, stage), workloads, effort_);
  return *known_.emplace_back(Key(stage, std::move(workloads), objects), std::move(made)).second;
}

void Assessments::forget(const EditedObjects& objects) {
  std::erase_if(known_, [&](const auto& each) { return std::get<EditedObjects>(each.first) == objects; });
}

}  // namespace kubestow::advise
