#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/findings/kinds.h"
#include "model/phrases.h"
#include "workload/eviction.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_unready_pods_hold_budget(CheckContext& context) {
  std::vector<Finding> findings;
  const simulate::Baseline& baseline = context.baseline();
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (pod_template.group == nullptr || pod_template.group->is_daemon()) continue;
    const auto unready = absl::c_count_if(pod_template.group->pods, [](const PodPtr& pod) {
      return pod->active() && !pod->node_name.empty() && !pod->status.ready && !pod->status.pending;
    });
    if (unready == 0) continue;
    const std::vector<const DisruptionBudget*>& budgets = baseline.budgets_of(*pod_template.group);
    if (budgets.size() != 1) continue;
    const DisruptionBudget& budget = *budgets[0];
    workload::BudgetCoverage coverage = baseline.coverage_of(budget);
    const workload::BudgetStatus status = coverage.status(budget);
    coverage.healthy = coverage.pods;
    // A budget that would be closed with every pod ready is a finding of its own.
    if (coverage.disruptions_allowed(budget) == 0 ||
        workload::eviction_api_blocker(budgets, status, workload::Readiness::unready) ==
            workload::EvictionBlocker::none)
      continue;
    findings.push_back(
        {.workload = pod_template.workload,
         .source = budget.source_of(budget.limit_line),
         .message = fmt::format("{} not ready, so the budget {} has {} of the {} healthy pods that it wants, "
                                "and refuses to evict even the unready ones",
                                unready == 1 ? "1 pod is" : counted(unready, "pod") + " are", budget.name,
                                status.current_healthy, status.desired_healthy),
         .consequence = "Every drain and upgrade hangs at their nodes until they become ready.",
         .advice = "Set unhealthyPodEvictionPolicy: AlwaysAllow.",
         .edits = {{budget.full_name(), "let unready pods go, with unhealthyPodEvictionPolicy: AlwaysAllow",
                    [](Json& object) { object["spec"]["unhealthyPodEvictionPolicy"] = "AlwaysAllow"; },
                    "a pod may be evicted before it has become ready"}},
         .budgets = {budget.full_name()}});
  }
  return findings;
}

}  // namespace

const FindingKind kUnreadyPodsHoldBudget = {
    "unready-pods-hold-budget", Severity::warning,
    "Unready pods keep their disruption budget from allowing an eviction", find_unready_pods_hold_budget};

}  // namespace kubestow::advise
