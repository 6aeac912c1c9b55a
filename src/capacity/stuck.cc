#include "capacity/stuck.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "capacity/construct.h"
#include "capacity/subnets.h"
#include "model/phrases.h"

namespace kubestow::capacity {
namespace {

struct Case {
  PodId pod;
  std::shared_ptr<schedule::Diagnosis> diagnosis;
  std::map<std::pair<schedule::Rule, std::string>, std::set<std::string>> refusing_groups;
};

// Each reason completes "a new node of the group".
std::vector<std::pair<schedule::Rule, std::string>> why_not_on_new_node(const Growth& trial, PodId pod,
                                                                        bool group_is_full) {
  const Growth::Added& added = trial.added().back();
  std::vector<std::pair<schedule::Rule, std::string>> reasons;
  for (const schedule::Cause& cause : trial.scheduler().filters(pod).check_every_filter(added.node)) {
    reasons.emplace_back(schedule::rule_of(cause.reason),
                         schedule::as_predicate(schedule::text_of(cause, trial.cluster().resources())));
  }
  const network::Shortage shortage =
      added.boots ? trial.shortage(pod, added.node) : network::Shortage::in_subnet;
  if (!reasons.empty()) return reasons;
  if (shortage != network::Shortage::none)
    return {{schedule::Rule::addresses, " " + describe_shortage(trial, added.node, shortage)}};
  if (group_is_full) return {{schedule::Rule::group_limit, " would take it, but maxSize is reached"}};
  return {{schedule::Rule::group_limit,
           " would take it, but was not added, since it would leave as many other pods out"}};
}

void try_new_nodes(std::vector<Case>& cases, const Growth& growth) {
  const Catalog& catalog = growth.catalog();
  std::erase_if(cases, [&](const Case& each) { return !could_use_new_node(growth.scheduler(), each.pod); });
  if (cases.empty()) return;
  Growth trial = growth.branch();
  for (const OfferId offer : catalog.offer_ids()) {
    trial.add(offer);
    for (Case& each : cases) {
      for (const auto& reason : why_not_on_new_node(trial, each.pod, !growth.has_room_for(offer))) {
        each.diagnosis->subnet_is_dry |=
            reason.first == schedule::Rule::addresses &&
            (!trial.added().back().boots ||
             trial.shortage(each.pod, trial.added().back().node) == network::Shortage::in_subnet);
        each.refusing_groups[reason].insert(catalog.groups[catalog.offers[offer].group].name);
      }
    }
    trial.take_back_last();
  }
  for (const Case& each : cases) {
    for (const auto& [why, groups] : each.refusing_groups) {
      each.diagnosis->add(
          growth.cluster().pod(each.pod), why.first,
          fmt::format("a new node of {}{}", some_of({groups.begin(), groups.end()}), why.second));
    }
  }
}

std::shared_ptr<schedule::Diagnosis> lacks_address(const Growth& growth, PodId pod, NodeId node,
                                                   network::Shortage shortage) {
  const schedule::Cluster& cluster = growth.cluster();
  auto diagnosis = std::make_shared<schedule::Diagnosis>();
  diagnosis->add(
      cluster.pod(pod), schedule::Rule::addresses,
      fmt::format("{} {}, which {}", cluster.pod(pod).node_name.empty() ? "it would go to" : "it is bound to",
                  cluster.nodes()[node].name, describe_shortage(growth, node, shortage)));
  diagnosis->subnet_is_dry = shortage == network::Shortage::in_subnet;
  return diagnosis;
}

}  // namespace

std::shared_ptr<schedule::Diagnosis> diagnose_unbound(const Growth& growth, PodId pod) {
  schedule::Scheduler& scheduler = growth.scheduler();
  // The packer leaves a pod unbound that the scheduler would have bound and starved.
  const std::optional<NodeId> node = scheduler.would_try(pod) ? scheduler.choose(pod) : std::nullopt;
  if (node) return lacks_address(growth, pod, *node, growth.shortage(pod, *node));
  return std::make_shared<schedule::Diagnosis>(schedule::diagnose(scheduler, pod));
}

std::vector<StuckPod> diagnose_stuck(const Growth& growth, const Outcome& outcome, bool may_add_nodes) {
  const schedule::Cluster& cluster = growth.cluster();
  std::vector<StuckPod> stuck;
  for (const auto& [pod, shortage] : outcome.starved) {
    stuck.push_back(
        {cluster.state(pod).pod, lacks_address(growth, pod, cluster.state(pod).node.value(), shortage)});
  }
  std::vector<Case> cases;
  absl::flat_hash_map<ShapeId, std::size_t> latest_case;
  for (const PodId pod : outcome.pending) {
    const auto [latest, is_new] = latest_case.try_emplace(cluster.state(pod).shape);
    if (is_new || !schedule::interchangeable(cluster, cases[latest->second].pod, pod)) {
      latest->second = cases.size();
      cases.push_back({pod, diagnose_unbound(growth, pod), {}});
    }
    stuck.push_back({cluster.state(pod).pod, cases[latest->second].diagnosis});
  }
  if (may_add_nodes) try_new_nodes(cases, growth);
  return stuck;
}

}  // namespace kubestow::capacity
