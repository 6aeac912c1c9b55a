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

// Why one new node would not help a pod. Each text continues the phrase "a new node of GROUP".
using Refusal = std::vector<std::pair<schedule::BlockerRule, std::string>>;

// The refusals of those types of one group and location that come closest to taking a pod.
struct ClosestRefusals {
  std::size_t distance = std::numeric_limits<std::size_t>::max();
  std::set<Refusal::value_type> reasons;
  bool subnet_is_exhausted = false;
};

// One diagnosis for a set of interchangeable pending pods, of which `pod` is the first.
struct StuckShape {
  PodId pod;
  std::shared_ptr<schedule::Diagnosis> diagnosis;
  std::map<std::tuple<GroupId, std::string, std::string>, ClosestRefusals> by_location;
};

// Returns words that follow "but" and name what keeps the offering from being added, or "".
std::string limit_on(const ClusterFork& fork, OfferingId offering) {
  if (const CapacityLimit* limit = fork.limit_on_adding(offering)) return limit->name + " is reached";
  if (fork.has_room_for(offering)) return "";
  return fork.catalog().groups[fork.catalog().offerings[offering].group].is_autoscaled
             ? "maxSize is reached"
             : "the group is not autoscaled";
}

// Returns why the node that `trial` added last is no help to the pod. `limit_reached` is from limit_on().
Refusal why_not_on_new_node(const ClusterFork& trial, PodId pod, const std::string& limit_reached) {
  const ClusterFork::Added& added = trial.added().back();
  Refusal reasons;
  for (const schedule::Reason& reason : trial.scheduler().filters(pod).check_every_filter(added.node)) {
    reasons.emplace_back(schedule::rule_of(reason.code), schedule::predicate_of(reason, trial.cluster()));
  }
  const network::Shortage shortage =
      added.boots ? trial.shortage(pod, added.node) : network::Shortage::in_subnet;
  if (!reasons.empty()) return reasons;
  if (shortage != network::Shortage::none)
    return {{schedule::BlockerRule::addresses, " " + describe_shortage(trial, added.node, shortage) +
                                                   (added.boots && shortage == network::Shortage::in_subnet
                                                        ? " once it has taken those that it starts with"
                                                        : "")}};
  if (!limit_reached.empty())
    return {{schedule::BlockerRule::group_limit, " would take it, but " + limit_reached}};
  if (!trial.catalog().groups[trial.catalog().offerings[added.offering].group].launches_for(
          *trial.cluster().pod(pod).spec))
    return {{schedule::BlockerRule::group_limit,
             " would take it, but its node selector leaves fewer types than minValues"}};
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
    const Offering& offered = catalog.offerings[offering];
    const std::string limit_reached = limit_on(fork, offering);
    const NodeId node = trial.add(offering);
    for (StuckShape& each : cases) {
      const Refusal refusal = why_not_on_new_node(trial, each.pod, limit_reached);
      const schedule::BlockerRule rule = refusal.front().first;
      const bool lacks_addresses = rule == schedule::BlockerRule::addresses;
      const std::size_t distance = rule == schedule::BlockerRule::group_limit ? 0
                                   : lacks_addresses                          ? 1
                                                                              : 1 + refusal.size();
      ClosestRefusals& closest =
          each.by_location[{offered.group, offered.zone, offered.prototype.planned_subnet}];
      if (distance < closest.distance) closest = {distance};
      if (distance > closest.distance) continue;
      closest.reasons.insert(refusal.begin(), refusal.end());
      closest.subnet_is_exhausted |=
          lacks_addresses &&
          (!trial.added().back().boots || trial.shortage(each.pod, node) == network::Shortage::in_subnet);
    }
    trial.take_back_last();
  }
  for (const StuckShape& each : cases) {
    std::map<Refusal::value_type, std::set<std::string>> groups_by_reason;
    for (const auto& [location, closest] : each.by_location) {
      each.diagnosis->subnet_is_exhausted |= closest.subnet_is_exhausted;
      for (const auto& reason : closest.reasons)
        groups_by_reason[reason].insert(catalog.groups[std::get<GroupId>(location)].name);
    }
    for (const auto& [why, groups] : groups_by_reason) {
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
