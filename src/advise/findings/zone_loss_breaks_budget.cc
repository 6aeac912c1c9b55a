#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <set>

#include "advise/findings/kinds.h"
#include "schedule/admitting_nodes.h"

namespace kubestow::advise {
namespace {

int count_usable_zones(const simulate::Baseline& baseline, schedule::Cluster& cluster, const PodSpec& spec) {
  std::set<std::string> zones;
  schedule::admitting_nodes(cluster, spec).for_each([&](NodeId node) {
    zones.insert(baseline.node(node).zone());
  });
  zones.erase("");
  return static_cast<int>(zones.size());
}

std::vector<Finding> find_zone_loss_breaks_budget(CheckContext& context) {
  std::vector<Finding> findings;
  const simulate::Baseline& baseline = context.baseline();
  simulate::Baseline::ClusterLease lease(baseline);
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (!pod_template.is_replicated() || baseline.snapshot().has_assumed_nodes()) continue;
    const std::vector<const DisruptionBudget*>& budgets = baseline.budgets_of(*pod_template.group);
    if (budgets.size() != 1) continue;
    const DisruptionBudget& budget = *budgets[0];
    std::vector<int> by_zone(baseline.zones().size());
    for (const PodPtr& pod : pod_template.group->pods) {
      const std::optional<NodeId> node = baseline.find_node(pod->node_name);
      if (node && pod->active() && pod->status.ready) ++by_zone[baseline.zone_of(*node)];
    }
    const int ready = absl::c_accumulate(by_zone, 0);
    const int needed = baseline.coverage_of(budget).desired_healthy(budget).value_or(0);
    if (ready == 0 || ready != baseline.coverage_of(budget).healthy) continue;
    const auto fullest = absl::c_max_element(by_zone);
    const std::string& zone = baseline.zones()[static_cast<std::size_t>(fullest - by_zone.begin())];
    // Replicas that all share a zone are a finding of their own.
    if (zone.empty() || *fullest == ready || ready - *fullest >= needed) continue;
    // Many budgets want so many pods that no spread would keep them, and are meant for drains alone.
    const int zones = std::max(1, count_usable_zones(baseline, lease.cluster(), *pod_template.example->spec));
    if (ready - (ready + zones - 1) / zones < needed) continue;
    // The budget of a StatefulSet usually guards a quorum. That of a Deployment says what it needs only with
    // minAvailable.
    if (!pod_template.group->is_stateful() && !budget.min_available) continue;
    findings.push_back(
        {.workload = pod_template.workload,
         .source = pod_template.source_of_spreading(),
         .message =
             fmt::format("{} of its {} ready replicas are in {}, and the budget {} says that it needs {}",
                         *fullest, ready, zone, budget.name, needed),
         .consequence =
             fmt::format("Losing that zone leaves {}. An even spread would leave enough.", ready - *fullest),
         .advice = "Spread it over the zones with DoNotSchedule, and move a replica. One with a zonal disk "
                   "needs a new disk.",
         .budgets = {budget.full_name()}});
  }
  return findings;
}

}  // namespace

const FindingKind kZoneLossBreaksBudget = {
    .code = "zone-loss-breaks-budget",
    .severity = Severity::warning,
    .summary = "The loss of one zone leaves fewer replicas than the budget needs",
    .find = find_zone_loss_breaks_budget,
    .why_no_edit = "no edit moves running pods",
    .is_about_running_pods = true};

}  // namespace kubestow::advise
