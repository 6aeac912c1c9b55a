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

// One diagnosis for a set of interchangeable pending pods, of which `pod` is the first.
struct StuckShape {
  PodId pod;
  std::shared_ptr<schedule::Diagnosis> diagnosis;
  // For each reason why a new node would not help, the names of the groups to which it applies.
  std::map<std::pair<schedule::BlockerRule, std::string>, std::set<std::string>> groups_by_reason;
};

// Returns why the node that `trial` added last is no help to the pod. Each text continues the phrase "a new
// node of GROUP". `limit_reached` names the limit that forbids the node, if there is one.
std::vector<std::pair<schedule::BlockerRule, std::string>> why_not_on_new_node(
    const ClusterFork& trial, PodId pod, const std::string& limit_reached) {
  const ClusterFork::Added& added = trial.added().back();
  std::vector<std::pair<schedule::BlockerRule, std::string>> reasons;
  for (const schedule::Reason& reason : trial.scheduler().filters(pod).check_every_filter(added.node)) {
    reasons.emplace_back(schedule::rule_of(reason.code),
                         schedule::predicate_of(reason, trial.cluster().resources()));
  }
  const network::Shortage shortage =
      added.boots ? trial.shortage(pod, added.node) : network::Shortage::in_subnet;
  if (!reasons.empty()) return reasons;
  if (shortage != network::Shortage::none)
    return {{schedule::BlockerRule::addresses, " " + describe_shortage(trial, added.node, shortage)}};
  if (!limit_reached.empty())
    return {{schedule::BlockerRule::group_limit, " would take it, but " + limit_reached + " is reached"}};
  return {{schedule::BlockerRule::group_limit,
           " would take it, but was not added, since it would leave as many other pods out"}};
}

// Tries the pods on one new node of each offering, and adds to each diagnosis why that node would not help.
// Drops from `cases` the pods that could not use any new node.
void try_new_nodes(std::vector<StuckShape>& cases, const ClusterFork& fork) {
  const Catalog& catalog = fork.catalog();
  std::erase_if(cases,
                [&](const StuckShape& each) { return !could_use_new_node(fork.scheduler(), each.pod); });
  if (cases.empty()) return;
  ClusterFork trial = fork.branch();
  for (const OfferingId offering : catalog.offering_ids()) {
    const CapacityLimit* limit = fork.limit_on_adding(offering);
    const std::string limit_reached = limit != nullptr              ? limit->name
                                      : fork.has_room_for(offering) ? ""
                                                                    : "maxSize";
    trial.add(offering);
    for (StuckShape& each : cases) {
      for (const auto& reason : why_not_on_new_node(trial, each.pod, limit_reached)) {
        each.diagnosis->subnet_is_exhausted |=
            reason.first == schedule::BlockerRule::addresses &&
            (!trial.added().back().boots ||
             trial.shortage(each.pod, trial.added().back().node) == network::Shortage::in_subnet);
        each.groups_by_reason[reason].insert(catalog.groups[catalog.offerings[offering].group].name);
      }
    }
    trial.take_back_last();
  }
  for (const StuckShape& each : cases) {
    for (const auto& [why, groups] : each.groups_by_reason) {
      each.diagnosis->add(
          fork.cluster().pod(each.pod), why.first,
          fmt::format("a new node of {}{}", some_of({groups.begin(), groups.end()}), why.second));
    }
  }
}

std::shared_ptr<schedule::Diagnosis> lacks_address(const ClusterFork& fork, PodId pod, NodeId node,
                                                   network::Shortage shortage) {
  const schedule::Cluster& cluster = fork.cluster();
  auto diagnosis = std::make_shared<schedule::Diagnosis>();
  diagnosis->add(
      cluster.pod(pod), schedule::BlockerRule::addresses,
      fmt::format("{} {}, which {}", cluster.pod(pod).node_name.empty() ? "it would go to" : "it is bound to",
                  cluster.nodes()[node].name, describe_shortage(fork, node, shortage)));
  diagnosis->subnet_is_exhausted = shortage == network::Shortage::in_subnet;
  return diagnosis;
}

}  // namespace

std::shared_ptr<schedule::Diagnosis> diagnose_unbound(const ClusterFork& fork, PodId pod) {
  schedule::Scheduler& scheduler = fork.scheduler();
  // The packer leaves a pod unbound if it would get no address, even though the scheduler finds it a node.
  const std::optional<NodeId> node = scheduler.would_try(pod) ? scheduler.choose(pod) : std::nullopt;
  if (node) return lacks_address(fork, pod, *node, fork.shortage(pod, *node));
  return std::make_shared<schedule::Diagnosis>(schedule::diagnose(scheduler, pod));
}

std::vector<StuckPod> diagnose_stuck(const ClusterFork& fork, const Outcome& outcome, bool may_add_nodes) {
  const schedule::Cluster& cluster = fork.cluster();
  std::vector<StuckPod> stuck;
  for (const auto& [pod, shortage] : outcome.starved) {
    stuck.push_back(
        {cluster.state(pod).pod, lacks_address(fork, pod, cluster.state(pod).node.value(), shortage)});
  }
  std::vector<StuckShape> cases;
  absl::flat_hash_map<ShapeId, std::size_t> latest_case;
  for (const PodId pod : outcome.pending) {
    const auto [latest, is_new] = latest_case.try_emplace(cluster.state(pod).shape);
    if (is_new || !schedule::interchangeable(cluster, cases[latest->second].pod, pod)) {
      latest->second = cases.size();
      cases.push_back({pod, diagnose_unbound(fork, pod), {}});
    }
    stuck.push_back({cluster.state(pod).pod, cases[latest->second].diagnosis});
  }
  if (may_add_nodes) try_new_nodes(cases, fork);
  return stuck;
}

}  // namespace kubestow::capacity
