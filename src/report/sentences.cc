#include "report/sentences.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/interruption.h"
#include "report/findings.h"

namespace kubestow::report {
namespace {

std::string placement_verdict(const capacity::Plan& plan) {
  const auto fitting = static_cast<std::size_t>(absl::c_count_if(
      plan.placements, [](const capacity::Placement& each) { return each.pod->node_name.empty(); }));
  const std::size_t stuck = plan.pending.size();
  if (stuck > 0)
    return fmt::format("{} of {} stay{} pending", stuck, counted(fitting + stuck, "pod"),
                       stuck == 1 ? "s" : "");
  if (fitting == 0) return "No pod is pending";
  return (fitting == 1 ? "The pod fits" : fmt::format("All {} pods fit", fitting)) +
         (plan.new_nodes.empty() ? " without a new node" : "");
}

}  // namespace

std::string version_sentence(const InputSummary& input) {
  if (input.version_source == VersionSource::assumed) return "";
  return fmt::format(
      "This is for Kubernetes {}{}.", input.version.text(),
      input.version_source == VersionSource::kubelet ? ", the version of the newest kubelet" : "");
}

std::string hourly(capacity::Cost cost) { return fmt::format("{:.6g}/h", capacity::in_currency(cost)); }

std::string hourly_and_monthly(capacity::Cost cost) {
  constexpr double kHoursPerMonth = 730;
  return fmt::format("{} ({:.0f}/month)", hourly(cost), kHoursPerMonth * capacity::in_currency(cost));
}

Span headline_of(const capacity::Plan& plan) {
  std::string text = placement_verdict(plan);
  if (!plan.new_nodes.empty())
    text += fmt::format(" with {}, at a cost of {}", counted(plan.new_nodes.size(), "new node"),
                        hourly(plan.cost));
  if (!plan.preempted.empty()) {
    text += fmt::format("; {} {} preempted", counted(plan.preempted.size(), "pod"),
                        plan.preempted.size() == 1 ? "is" : "are");
  }
  if (!plan.scale_down.removed.empty()) {
    text += fmt::format("; {} worth {} can go", counted(plan.scale_down.removed.size(), "node"),
                        hourly(plan.saving()));
  }
  return {text + ".", plan.pending.empty() ? Tone::good : Tone::bad};
}

Span headline_of(const advise::CheckResult& review) {
  return {review.findings.empty() ? "No findings." : tally_of(review.findings) + ".",
          advise::reaches(review.findings, advise::Severity::error) ? Tone::bad : Tone::good};
}

Span headline_of(const simulate::Forecast& forecast) {
  const auto holds_nodes = [](const simulate::UpgradeOutline& outline) {
    return !outline.procedure->held_nodes.empty();
  };
  if (absl::c_any_of(forecast.upgrades, holds_nodes) &&
      absl::c_all_of(forecast.verdicts,
                     [](const simulate::Verdict& each) { return each.holds == simulate::Holds::always; }))
    return {"Some nodes are never replaced.", Tone::bad};
  if (forecast.verdicts.empty())
    return {"No workload is affected. DaemonSets are judged by rollout alone.", Tone::good};
  std::vector<std::string> tally;
  for (const simulate::Holds holds : {simulate::Holds::never, simulate::Holds::sometimes,
                                      simulate::Holds::unknown, simulate::Holds::always}) {
    const auto count = absl::c_count_if(forecast.verdicts,
                                        [&](const simulate::Verdict& each) { return each.holds == holds; });
    if (holds == simulate::Holds::always && tally.empty()) return {"Every verdict is always.", Tone::good};
    if (count > 0) tally.push_back(fmt::format("{} {}", count, name_of(holds)));
  }
  return {fmt::format("{}: {}.", counted(forecast.verdicts.size(), "verdict"), fmt::join(tally, ", ")),
          Tone::bad};
}

Span so_far(Span headline) {
  if (is_interrupted()) return {"Interrupted, so only part was checked. " + headline.text, Tone::caution};
  return headline;
}

std::string_view advice_for(const simulate::Verdict& verdict) {
  const auto is_kept_out_by = [&](schedule::BlockerRule rule) {
    return absl::c_any_of(verdict.blockers,
                          [&](const schedule::Blocker& blocker) { return blocker.rule == rule; });
  };
  switch (verdict.run_blocker) {
    case simulate::RunBlocker::budget:
      return verdict.blockers.empty() ? "let its budget allow an eviction" : "make room for its replacement";
    case simulate::RunBlocker::no_node:
      if (is_kept_out_by(schedule::BlockerRule::anti_affinity))
        return "loosen its anti-affinity, or add nodes where that allows its pod";
      return is_kept_out_by(schedule::BlockerRule::spread) ? "loosen its spread, or add nodes"
                                                           : "add nodes that take its pod";
    case simulate::RunBlocker::no_address:
      return "lower maxPods, or free addresses";
    case simulate::RunBlocker::quota:
      return "raise the quota";
    case simulate::RunBlocker::admission:
      return "mend what the API server refuses";
    case simulate::RunBlocker::provider:
      return "remove what holds its node";
    case simulate::RunBlocker::held_by_strategy:
      return "finish its rollout by hand";
    case simulate::RunBlocker::attached_elsewhere:
      return "let the old pod go first";
    case simulate::RunBlocker::not_replaced:
      return "plan to replace its pod by hand";
    case simulate::RunBlocker::unready:
      return "look into its unready pod";
    case simulate::RunBlocker::skew:
      return verdict.scenario == "rollout" ? "spread each revision with DoNotSchedule"
                                           : "rebalance afterwards";
    case simulate::RunBlocker::no_ready_replica:
      return verdict.replicas == 1                              ? "add a replica"
             : verdict.property == simulate::Property::stays_up ? "keep a replica with a budget"
                                                                : "spread its replicas";
    case simulate::RunBlocker::none:
      break;
  }
  return "";
}

std::string sentence_of(const simulate::Shortfall& shortfall) {
  std::string text =
      fmt::format("{} no node.", counted(shortfall.pods, "pod") + (shortfall.pods == 1 ? " finds" : " find"));
  if (shortfall.pods_short_of_room > 0) {
    text += fmt::format(" Room for {} of them takes cpu: {}, memory: {}.", shortfall.pods_short_of_room,
                        readable_amount("cpu", shortfall.millicores),
                        readable_amount("memory", shortfall.memory_bytes));
  }
  std::vector<std::string> nodes;
  for (const auto& [place, count] : shortfall.new_nodes)
    nodes.push_back(fmt::format("{} of {} in {}", counted(count, "node"), place.first,
                                place.second.empty() ? "no zone" : place.second));
  if (!nodes.empty()) text += fmt::format(" The node planner would add {}.", fmt::join(nodes, ", "));
  if (nodes.empty() && shortfall.pods_short_of_room == 0)
    text += " More room on the remaining nodes would not help.";
  return text;
}

}  // namespace kubestow::report
