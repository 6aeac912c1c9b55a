#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>

#include "report/stuck_text.h"
#include "report/text.h"
#include "report/zone_bars.h"

namespace kubestow {
namespace {

std::string hourly(Cost cost) { return fmt::format("{:.6g}/h", in_currency(cost)); }

Span verdict(const Plan& plan) {
  const std::size_t pods = plan.placements.size() + plan.pending.size();
  if (pods == 0) return {"Nothing to place: no pod is pending.", Tone::good};
  std::string text = plan.pending.empty()
                         ? (pods == 1 ? "The pod fits" : fmt::format("All {} pods fit", pods))
                         : fmt::format("{} of {} stay{} pending", plan.pending.size(), counted(pods, "pod"),
                                       plan.pending.size() == 1 ? "s" : "");
  if (!plan.new_nodes.empty()) {
    text += fmt::format(" with {}, at a cost of {}", counted(plan.new_nodes.size(), "new node"),
                        hourly(plan.cost));
  } else if (plan.pending.empty()) {
    text += " on the existing nodes";
  } else if (plan.has_groups) {
    text += "; no node that can be added would help";
  }
  if (!plan.preempted.empty())
    text += fmt::format(", and {} preempted", counted(plan.preempted.size(), "pod") +
                                                  (plan.preempted.size() == 1 ? " is" : " are"));
  return {text + ".", plan.pending.empty() ? Tone::good : Tone::bad};
}

struct NodeBatch {
  std::size_t nodes = 0;
  Cost cost = 0;
  std::map<std::string, std::size_t> pods_by_workload;
};

std::string purpose(const NodeBatch& batch) {
  std::vector<std::pair<std::string, std::size_t>> workloads(batch.pods_by_workload.begin(),
                                                             batch.pods_by_workload.end());
  if (workloads.empty()) return "as a spread domain";
  absl::c_stable_sort(workloads, [](const auto& a, const auto& b) { return a.second > b.second; });
  std::string text = fmt::format("for {} of {}", counted(workloads[0].second, "pod"), workloads[0].first);
  std::size_t others = 0;
  for (const auto& [name, pods] : std::span(workloads).subspan(1)) others += pods;
  if (workloads.size() == 2) text += fmt::format(" and {} of {}", others, workloads[1].first);
  if (workloads.size() > 2)
    text += fmt::format(" and {} of {} other workloads", others, workloads.size() - 1);
  return text;
}

void write_new_nodes(Page& page, const Plan& plan) {
  if (plan.new_nodes.empty()) return;
  std::map<std::array<std::string, 3>, NodeBatch> batches;
  absl::flat_hash_map<const Node*, NodeBatch*> batch_of;
  for (const NewNode& added : plan.new_nodes) {
    const std::string place = added.node->zone() + (added.subnet.empty() ? "" : " (" + added.subnet + ")");
    NodeBatch& batch = batches[{added.group, added.node->labels.value_or(label::kInstanceType), place}];
    ++batch.nodes;
    batch.cost += added.cost;
    batch_of[added.node.get()] = &batch;
  }
  for (const Placement& placement : plan.placements) {
    const auto batch = batch_of.find(placement.node.get());
    if (batch != batch_of.end() && !placement.pod->is_daemon())
      ++batch->second->pods_by_workload[placement.pod->workload_name()];
  }
  std::vector<Line> rows;
  for (const auto& [key, batch] : batches) {
    const auto& [group, type, place] = key;
    rows.push_back({{fmt::format("+{}", batch.nodes), Tone::good},
                    {type.empty() ? group : group + " " + type},
                    {place},
                    {hourly(batch.cost)},
                    {purpose(batch)}});
  }
  rows.resize(page.shown_of(rows.size()));
  page.heading("Nodes to add");
  page.table(rows, 4);
  page.note_omitted(batches.size(), "group");
}

void write_preempted(Page& page, const Plan& plan) {
  if (plan.preempted.empty()) return;
  std::vector<Line> rows;
  for (const Placement& victim : std::span(plan.preempted).first(page.shown_of(plan.preempted.size()))) {
    rows.push_back({{victim.pod->full_name()},
                    {"from " + victim.node->name},
                    {victim.pod->workload ? "" : "nothing replaces it", Tone::caution}});
  }
  page.heading("Preempted");
  page.table(rows, 2);
  page.note_omitted(plan.preempted.size(), "pod");
}

}  // namespace

std::string plan_as_text(const Plan& plan, const std::vector<WorkloadSpread>& spreads, PageStyle style,
                         const ReadTimings& timings) {
  Page page(style);
  page.line({verdict(plan)});
  write_new_nodes(page, plan);
  write_preempted(page, plan);
  write_zone_bars(page, spreads);
  write_stuck_pods(page, plan.pending);
  if (timings) {
    const Timings spent = timings();
    page.line({});
    page.line(
        {{fmt::format("Load {:.3f} s, index {:.3f} s, schedule {:.3f} s, total {:.3f} s", spent.load_seconds,
                      spent.index_seconds, spent.schedule_seconds, spent.total_seconds),
          Tone::faint}});
  }
  return std::move(page).text();
}

}  // namespace kubestow
