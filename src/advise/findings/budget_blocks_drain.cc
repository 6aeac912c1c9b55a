#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/common_edits.h"
#include "advise/findings/kinds.h"
#include "manifest/pod_spec_json.h"

namespace kubestow::advise {
namespace {

std::vector<Edit> budget_edits(const Finding& finding, const CheckContext& context) {
  const std::vector<std::string>& budgets = finding.budgets;
  if (budgets.size() == 1) return {allow_one_eviction(budgets[0])};
  // Only a budget's name tells which workload it was meant for. The longest workload name that is a prefix of
  // it wins.
  std::vector<Edit> edits;
  for (const std::string& budget : budgets) {
    const PodTemplateRef* meant = nullptr;
    for (const PodTemplateRef& pod_template : context.templates()) {
      if (pod_template.set == nullptr ||
          !budget.starts_with(
              fmt::format("PodDisruptionBudget/{}/{}", pod_template.owner->ns, pod_template.owner->name)))
        continue;
      if (meant == nullptr || pod_template.owner->name.size() > meant->owner->name.size())
        meant = &pod_template;
    }
    if (meant == nullptr || meant->workload == finding.workload) continue;
    edits.push_back({budget, "narrow the budget to " + meant->workload,
                     [selector = manifest::selector_json(meant->set->selector)](Json& object) {
                       object["spec"]["selector"] = selector;
                     }});
  }
  return edits;
}

// Returns why the budget allows no eviction even with every replica ready, once the workload has `growth`
// more replicas. The result is empty if an eviction is allowed, or if the input lacks the controller that is
// needed to tell.
std::string why_none_is_allowed(const DisruptionBudget& budget, workload::BudgetCoverage coverage,
                                int growth) {
  if (budget.sync_failure) return "allows no eviction, as its controller reports: " + *budget.sync_failure;
  coverage.healthy = coverage.pods + growth;
  if (coverage.scale) *coverage.scale += growth;
  if (coverage.disruptions_allowed(budget) > 0) return "";
  if (const std::optional<int> desired = coverage.desired_healthy(budget))
    return fmt::format("wants {} of {} pods available", *desired, coverage.healthy);
  if (coverage.lacks_controller) return "";
  return budget.min_available || budget.max_unavailable
             ? "also covers the pods of a Job or DaemonSet, which have no scale, so it cannot be worked out"
             : "sets neither minAvailable nor maxUnavailable";
}

// Words the finding for a workload's only budget. The result is false if there is nothing to report.
bool describe_strict_budget(Finding& finding, const DisruptionBudget& budget,
                            const PodTemplateRef& pod_template, CheckContext& context) {
  workload::BudgetCoverage coverage = context.baseline().coverage_of(budget);
  coverage.pods += std::min(0, pod_template.group->set.missing);  // The controller deletes the surplus.
  const std::vector<int>& sizes = pod_template.group->hpa_sizes;
  const int wanted = pod_template.group->set.wanted();
  std::string reason =
      why_none_is_allowed(budget, coverage, sizes.empty() ? 0 : std::max(0, sizes.back() - wanted));
  if (reason.empty() && !sizes.empty() && sizes.front() > 0) {
    reason = why_none_is_allowed(budget, coverage, sizes.front() - wanted);
    if (!reason.empty()) reason += " at its HorizontalPodAutoscaler's minimum";
    finding.severity = Severity::warning;
    finding.consequence =
        "Nothing scales it up for a drain, so at that size every drain and upgrade hangs at its nodes.";
  }
  // A misspelled minAvailable or maxUnavailable is reported as invalid-field instead.
  const auto is_its_fault = [&](const FieldFault& fault) { return fault.object == budget.full_name(); };
  if (reason.empty() || absl::c_any_of(context.snapshot().warnings.faults(), is_its_fault)) return false;
  finding.message = fmt::format("the budget {} {}", budget.name, reason);
  finding.advice = finding.severity ? "Use maxUnavailable: 1, or raise minReplicas."
                   : coverage.scale ? (budget.min_available && !budget.min_available->percent
                                           ? "Use maxUnavailable: 1, or add a replica."
                                           : "Use maxUnavailable: 1.")
                                    : "Narrow its selector, or give minAvailable as a number.";
  return true;
}

std::vector<Finding> find_budget_blocks_drain(CheckContext& context) {
  std::vector<Finding> findings;
  const simulate::Baseline& baseline = context.baseline();
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (pod_template.group == nullptr || pod_template.group->is_daemon() ||
        pod_template.group->set.wanted() == 0 || pod_template.example->owner.kind == "Job")
      continue;
    const std::vector<const DisruptionBudget*> budgets =
        workload::budgets_of(*pod_template.example, baseline.snapshot());
    if (budgets.empty() || (!findings.empty() && findings.back().workload == pod_template.workload)) continue;
    const DisruptionBudget& budget = *budgets.back();
    Finding finding{pod_template.workload,
                    budget.source_of(budgets.size() > 1 ? budget.selector_line : budget.limit_line), "",
                    "No pod of it can be evicted, so every drain and upgrade hangs at its nodes."};
    if (budgets.size() > 1) {
      finding.message = fmt::format(
          "the budgets {} and {} both cover its pods, and the API server refuses to evict a pod that has two",
          budgets[0]->name, budget.name);
      finding.advice = "Narrow a selector, or remove a budget.";
    } else if (!describe_strict_budget(finding, budget, pod_template, context)) {
      continue;
    }
    // An operator that creates bare pods ends them itself, as Agones does when a game is over, and a drain is
    // meant to wait for that.
    if (pod_template.set != nullptr && pod_template.set->controller == Controller::bare_pods) {
      finding.severity = Severity::note;
      finding.consequence = "A drain waits until the operator ends these pods.";
      finding.advice.clear();
    }
    for (const DisruptionBudget* each : budgets) finding.budgets.push_back(each->full_name());
    finding.rule = "budget " + budget.name;
    // The operator would undo an edit of its budget.
    if (budgets.size() == 1 && !budget.operator_remedy.empty()) {
      finding.advice = budget.operator_remedy;
    } else {
      finding.edits = budget_edits(finding, context);
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace

const FindingKind kBudgetBlocksDrain = {.code = "budget-blocks-drain",
                                        .severity = Severity::error,
                                        .summary = "A disruption budget can never allow an eviction",
                                        .find = find_budget_blocks_drain,
                                        .edits_stay_local = true};

}  // namespace kubestow::advise
