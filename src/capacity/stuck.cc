#include "capacity/stuck.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "capacity/construct.h"

namespace kubestow {
namespace {

struct Case {
  PodId pod;
  std::shared_ptr<Diagnosis> diagnosis;
  std::set<std::string> full_groups;
  std::map<std::pair<Rule, std::string>, std::set<std::string>> refusing_groups;
};

std::string list_some(const std::set<std::string>& names) {
  constexpr std::ptrdiff_t kMostShown = 3;
  const std::ptrdiff_t shown = std::min(std::ssize(names), kMostShown);
  return fmt::format("{}{}", fmt::join(names.begin(), std::next(names.begin(), shown), ", "),
                     shown < std::ssize(names) ? fmt::format(" and {} more", std::ssize(names) - shown) : "");
}

void try_new_nodes(std::vector<Case>& cases, Scheduler& scheduler, const Catalog& catalog, Growth& growth) {
  const Cluster& cluster = scheduler.cluster();
  std::erase_if(cases, [&](const Case& each) { return !could_use_new_node(scheduler, each.pod); });
  for (const OfferId offer : cases.empty() ? std::vector<OfferId>{} : catalog.offer_ids()) {
    const std::string& group = catalog.groups[catalog.offers[offer].group].name;
    const bool full = !growth.has_room_for(offer);
    const NodeId node = growth.add(offer);
    for (Case& each : cases) {
      FilterChain& filters = scheduler.filters(each.pod);
      if (filters.refusal()) continue;
      const Rejection rejection = filters.check_every_filter(node);
      if (rejection.empty() && full) each.full_groups.insert(group);
      for (const Cause& cause : rejection) {
        each.refusing_groups[{rule_of(cause.reason), text_of(cause, cluster.resources())}].insert(group);
      }
    }
    growth.take_back_last();
  }
  for (const Case& each : cases) {
    const Pod& pod = cluster.pod(each.pod);
    for (const auto& [why, groups] : each.refusing_groups) {
      each.diagnosis->add(pod, why.first,
                          fmt::format("a new node of {}{}", list_some(groups), as_predicate(why.second)));
    }
    if (each.full_groups.empty()) continue;
    each.diagnosis->add(
        pod, Rule::group_limit,
        fmt::format("a new node of {} would take it, but maxSize is reached", list_some(each.full_groups)));
  }
}

}  // namespace

std::vector<StuckPod> diagnose_stuck(Scheduler& scheduler, const std::vector<PodId>& pending,
                                     const Catalog& catalog, Growth& growth) {
  const Cluster& cluster = scheduler.cluster();
  std::vector<StuckPod> stuck;
  std::vector<Case> cases;
  absl::flat_hash_map<ShapeId, std::size_t> latest_case;
  for (const PodId pod : pending) {
    const auto [latest, is_new] = latest_case.try_emplace(cluster.state(pod).shape);
    if (is_new || !interchangeable(cluster, cases[latest->second].pod, pod)) {
      latest->second = cases.size();
      cases.push_back({pod, std::make_shared<Diagnosis>(diagnose(scheduler, pod)), {}, {}});
    }
    stuck.push_back({cluster.state(pod).pod, cases[latest->second].diagnosis});
  }
  try_new_nodes(cases, scheduler, catalog, growth);
  return stuck;
}

}  // namespace kubestow
