#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>

#include "machines/platforms.h"
#include "report/sentences.h"
#include "report/stuck_text.h"
#include "report/subnets.h"
#include "report/text.h"
#include "report/zone_bars.h"

namespace kubestow::report {
namespace {

std::string gap_to_bound(const capacity::Plan& plan) {
  // The bound is rounded down, by a few millionths at most.
  constexpr capacity::Cost kRounding = 2;
  if (plan.cost - plan.lower_bound <= kRounding) return "  No cheaper plan exists for these pods.";
  const double gap =
      100 * capacity::in_currency(plan.cost - plan.lower_bound) / capacity::in_currency(plan.cost);
  return fmt::format("  No plan for these pods can cost less than {}, which is {:.1f}% below this one.",
                     hourly(plan.lower_bound), gap);
}

// The new nodes that share a node group, an instance type, a zone and a subnet, and so a row of the table.
struct NodeBatch {
  std::size_t nodes = 0;
  capacity::Cost cost = 0;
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

void write_new_nodes(Page& page, const capacity::Plan& plan) {
  if (plan.new_nodes.empty()) return;
  std::map<std::array<std::string, 3>, NodeBatch> batches;
  absl::flat_hash_map<const Node*, NodeBatch*> batch_of;
  for (const capacity::NewNode& added : plan.new_nodes) {
    const std::string place = added.node->zone() + (added.subnet.empty() ? "" : " (" + added.subnet + ")");
    std::string type = added.node->labels.value_or(label::kInstanceType);
    if (const std::string_view bought = machines::capacity_type_of(*added.node); bought != kOnDemand)
      type.append(type.empty() ? "" : " ").append(bought);
    NodeBatch& batch = batches[{added.group, type, place}];
    ++batch.nodes;
    batch.cost += added.cost;
    batch_of[added.node.get()] = &batch;
  }
  for (const capacity::Placement& placement : plan.placements) {
    const auto batch = batch_of.find(placement.node.get());
    if (batch != batch_of.end() && !placement.pod->is_daemon())
      ++batch->second->pods_by_workload[display_workload(*placement.pod)];
  }
  std::vector<Line> rows;
  for (const auto& [key, batch] : batches) {
    const auto& [group, type, place] = key;
    rows.push_back({{fmt::format("+{}", batch.nodes), Tone::good},
                    {type.empty() ? group : fmt::format("{} {}", group, type)},
                    {place},
                    {hourly(batch.cost)},
                    {purpose(batch)}});
  }
  rows.resize(page.shown_of(rows.size()));
  page.heading("Nodes to add");
  page.table(rows, 4);
  page.note_omitted(batches.size(), "group");
  if (plan.scale_down.steps.empty()) page.line({{gap_to_bound(plan), Tone::faint}});
}

void write_removed_nodes(Page& page, const capacity::Plan& plan) {
  page.section("Nodes to remove, in this order", plan.scale_down.removed, "node", 2,
               [&](const capacity::RemovedNode& each) {
                 std::vector<std::string> names;
                 for (const PodPtr& pod : each.evictions) names.push_back(pod->name);
                 const std::string order =
                     page.shows_everything() ? fmt::format("{}", fmt::join(names, ", ")) : some_of(names);
                 return Line{{each.node->name},
                             {hourly(each.cost)},
                             {counted(names.size(), "pod") + " to move"},
                             {names.size() > 1 ? ", one at a time: " + order : "", Tone::faint}};
               });
}

// Says how early a user can stop, if most of the saving comes with clearly fewer evictions.
std::string early_saving(const std::vector<capacity::ScaleDownStep>& steps) {
  capacity::ScaleDownStep all;
  const auto add = [](capacity::ScaleDownStep& sum, const capacity::ScaleDownStep& step) {
    sum.removed += step.removed;
    sum.evictions += step.evictions;
    sum.saving += step.saving;
  };
  for (const capacity::ScaleDownStep& step : steps) add(all, step);
  capacity::ScaleDownStep first;
  for (auto step = steps.begin(); step != steps.end() && 5 * first.saving < 4 * all.saving; ++step)
    add(first, *step);
  if (first.evictions == all.evictions || all.saving <= 0) return "";
  return fmt::format(" {}% of the saving comes from the first {}, with {} of the {}.",
                     100 * first.saving / all.saving, counted(first.removed, "node"), first.evictions,
                     counted(all.evictions, "eviction"));
}

void write_bill(Page& page, const capacity::Plan& plan) {
  if (!plan.total_lower_bound && plan.scale_down.removed.empty()) return;
  page.heading("The bill");
  page.line({{fmt::format("  Now {}, afterwards {}.{}", hourly_and_monthly(plan.current_cost),
                          hourly_and_monthly(plan.current_cost + plan.cost - plan.saving()),
                          early_saving(plan.scale_down.steps))}});
  if (plan.total_lower_bound)
    page.line({{fmt::format("  No set of nodes that holds these pods costs less than {}.",
                            hourly(*plan.total_lower_bound)),
                Tone::faint}});
}

void write_kept_nodes(Page& page, const capacity::Plan& plan) {
  // A user can do something about the nodes that are held, so they come first.
  std::vector<capacity::KeptNode> kept = plan.scale_down.kept;
  std::stable_partition(kept.begin(), kept.end(), [](const capacity::KeptNode& each) {
    return each.kind != capacity::KeptFor::its_pods;
  });
  page.section("Nodes that stay", kept, "node", 1, [](const capacity::KeptNode& each) {
    return Line{{each.node->name}, {each.reason}};
  });
  constexpr std::array kCauses = {"",
                                  "needed by their pods",
                                  "held by budgets",
                                  "held by annotations",
                                  "held by pods that are never evicted",
                                  "held by their group's settings",
                                  "still starting"};
  std::map<capacity::KeptFor, std::pair<int, capacity::Cost>> by_kind;
  for (const capacity::KeptNode& each : plan.scale_down.kept) {
    ++by_kind[each.kind].first;
    by_kind[each.kind].second += each.cost;
  }
  if (by_kind.empty() || (by_kind.size() == 1 && by_kind.contains(capacity::KeptFor::its_pods))) return;
  std::vector<Line> rows;
  rows.reserve(by_kind.size());
  for (const auto& [kind, sum] : by_kind)
    rows.push_back(
        {{hourly_and_monthly(sum.second)},
         {fmt::format("{} {}", counted(sum.first, "node"), kCauses.at(static_cast<std::size_t>(kind)))}});
  page.heading("What they cost");
  page.table(rows, 1);
}

void write_preempted(Page& page, const capacity::Plan& plan) {
  page.section("Preempted", plan.preempted, "pod", 2, [](const capacity::Placement& victim) {
    return Line{{victim.pod->full_name()},
                {"from " + victim.node->name},
                {victim.pod->workload ? "" : "nothing replaces it", Tone::caution}};
  });
}

void write_timings(Page& page, const ReadTimings& timings) {
  if (!timings) return;
  const Timings spent = timings();
  page.topic("Timings");
  page.line({});
  page.line(
      {{fmt::format("Load {:.3f} s, index {:.3f} s, schedule {:.3f} s, total {:.3f} s", spent.load_seconds,
                    spent.index_seconds, spent.schedule_seconds, spent.total_seconds),
        Tone::faint}});
}

}  // namespace

void write_plan(Page& page, const capacity::Plan& plan, const std::vector<advise::WorkloadSpread>& spreads,
                std::span<const Subnet> subnets, const ReadTimings& timings) {
  page.headline({so_far(headline_of(plan))});
  // A browser has no end of the output that stays in view, so the bad news comes first there.
  if (page.is_html()) write_stuck_pods(page, plan.pending);
  write_new_nodes(page, plan);
  write_removed_nodes(page, plan);
  write_bill(page, plan);
  if (plan.has_list_prices) page.line({{kListPriceNote, Tone::faint}});
  write_kept_nodes(page, plan);
  write_planned_subnets(page, plan.subnets, subnets);
  write_preempted(page, plan);
  write_zone_bars(page, spreads);
  if (!page.is_html()) write_stuck_pods(page, plan.pending);
  write_timings(page, timings);
}

std::string plan_as_text(const capacity::Plan& plan, const std::vector<advise::WorkloadSpread>& spreads,
                         PageStyle style, const ReadTimings& timings) {
  Page page(style);
  write_plan(page, plan, spreads, {}, timings);
  return std::move(page).text();
}

}  // namespace kubestow::report
