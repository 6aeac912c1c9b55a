#include "report/stuck_text.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>

namespace kubestow::report {
namespace {

// Such a pod has no fault of its own, so it is listed after the causes, and gets no advice.
bool waits_its_turn(const capacity::StuckPod& stuck) {
  return stuck.pod->blocker && stuck.pod->blocker->kind == PodBlocker::Kind::order;
}

void add_advice(std::vector<Line>& rows, const advise::Advice& advice) {
  const bool is_unknown = absl::c_any_of(advice.blockers, [](const schedule::Blocker& blocker) {
    using enum schedule::BlockerRule;
    return blocker.rule == reported || blocker.rule == device || blocker.rule == unmodelled;
  });
  if (!is_unknown)
    rows.push_back({{"new node", Tone::faint}, {advice.new_node_helps ? "would help" : "would not help"}});
  for (const advise::Remedy& remedy : advice.remedies) {
    rows.push_back(
        {{"remedy", Tone::good},
         {remedy.summary},
         {advice.pods > 1 ? fmt::format(" (places {} of {})", remedy.pods_placed, advice.pods) : "",
          Tone::faint}});
  }
}

}  // namespace

std::string display_workload(const Pod& pod) {
  return pod.workload ? pod.workload_name() : "Pod/" + pod.ns + "/*";
}

std::vector<StuckGroup> group_stuck_pods(const std::vector<capacity::StuckPod>& stuck) {
  std::map<std::pair<std::string, std::vector<schedule::BlockerRule>>, StuckGroup> by_rules;
  for (const capacity::StuckPod& each : stuck) {
    std::vector<schedule::BlockerRule> rules;
    for (const schedule::Blocker& blocker : each.diagnosis->blockers) rules.push_back(blocker.rule);
    const std::string workload = display_workload(*each.pod);
    ++by_rules.try_emplace({workload, rules}, StuckGroup{workload, &each}).first->second.pods;
  }
  std::vector<StuckGroup> groups;
  groups.reserve(by_rules.size());
  for (auto& [key, group] : by_rules) groups.push_back(std::move(group));
  absl::c_stable_sort(groups, [](const StuckGroup& a, const StuckGroup& b) {
    return std::pair(waits_its_turn(*a.example), b.pods) < std::pair(waits_its_turn(*b.example), a.pods);
  });
  return groups;
}

std::vector<Line> blocker_rows(const std::vector<schedule::Blocker>& blockers) {
  std::vector<Line> rows;
  for (const schedule::Blocker& blocker : blockers) {
    const std::string place =
        blocker.source.file ? fmt::format(" ({}:{})", *blocker.source.file, blocker.source.line) : "";
    rows.push_back({{std::string(schedule::name_of(blocker.rule)), Tone::caution},
                    {blocker.detail},
                    {place, Tone::faint, blocker.source}});
  }
  return rows;
}

void write_stuck_pods(Page& page, const std::vector<capacity::StuckPod>& stuck,
                      std::span<const std::shared_ptr<const advise::Advice>> advice) {
  const std::vector<StuckGroup> groups = group_stuck_pods(stuck);
  page.topic("Pending pods");
  for (const StuckGroup& group : std::span(groups).first(page.shown_of(groups.size()))) {
    const Pod& pod = *group.example->pod;
    const schedule::Diagnosis& diagnosis = *group.example->diagnosis;
    page.entry();
    page.line({});
    page.line({{"Stuck: ", Tone::bad},
               {group.pods == 1 ? pod.workload_name() : group.workload, Tone::strong},
               {pod.workload || group.pods > 1 ? fmt::format(", {} ({}{})", counted(group.pods, "pod"),
                                                             group.pods > 1 ? "such as " : "", pod.name)
                                               : ""}});
    const advise::Advice* given =
        advice.empty() ? nullptr : advice[static_cast<std::size_t>(group.example - stuck.data())].get();
    std::vector<Line> rows = blocker_rows(given != nullptr ? given->blockers : diagnosis.blockers);
    if (!diagnosis.message.empty())
      rows.push_back({{"scheduler", Tone::faint}, {diagnosis.message, Tone::faint}});
    if (rows.empty())
      rows.push_back({{"scheduler", Tone::faint}, {"it is left to " + pod.spec->scheduler_name}});
    if (given != nullptr && !waits_its_turn(*group.example)) add_advice(rows, *given);
    page.table(rows, 1);
  }
  page.note_omitted(groups.size(), "stuck workload");
}

}  // namespace kubestow::report
