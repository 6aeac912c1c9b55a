#include "capacity/karpenter/opened_domains.h"

#include <absl/algorithm/container.h>

#include <map>
#include <set>

#include "capacity/construct.h"
#include "capacity/pod_classes.h"
#include "capacity/shortlist.h"

namespace kubestow::capacity {
namespace {

bool spreads_over_domains(const SpreadConstraint& constraint) {
  return constraint.hard && constraint.topology_key != label::kHostname;
}

// Adds a node to `fork` in each empty domain of the constraint, for at most as many domains as there are
// pods.
void open_domains(const PodClass& pods, const SpreadConstraint& constraint, Estimates& estimates,
                  ClusterFork& fork) {
  const Catalog& catalog = fork.catalog();
  const schedule::Cluster& cluster = fork.cluster();
  const PodSpec& spec = *cluster.pod(pods.pods.front()).spec;
  const auto counted = workload::NodeEligibility::for_spread(spec, constraint);
  std::set<std::string> present;
  cluster.nodes().present().for_each([&](NodeId node) {
    const std::string* value = cluster.nodes()[node].labels.find(constraint.topology_key);
    if (value != nullptr && counted.admits(cluster.nodes()[node])) present.insert(*value);
  });
  std::map<std::string, std::vector<OfferingId>> by_empty_domain;
  for (const OfferingId id : estimates.offerings()) {
    const Group& group = catalog.groups[catalog.offerings[id].group];
    const std::string* value = catalog.offerings[id].prototype.labels.find(constraint.topology_key);
    if (group.pool != nullptr && pods.facts->copies[id] > 0 && group.launches_for(spec) && value != nullptr &&
        !present.contains(*value))
      by_empty_domain[*value].push_back(id);
  }
  const auto domains = static_cast<int>(present.size() + by_empty_domain.size());
  int left = pods.count();
  for (auto& [domain, offerings] : by_empty_domain) {
    std::erase_if(offerings, [&](OfferingId id) { return !fork.has_room_for(id); });
    if (offerings.empty() || left-- <= 0) continue;
    // The node is of the type that holds the domain's share of the pods most cheaply.
    const auto rank = [&](OfferingId id) {
      const int share = (pods.count() - 1) / domains + 1;
      const Offering& offering = catalog.offerings[id];
      return std::pair(-catalog.groups[offering.group].priority,
                       ((share - 1) / pods.facts->copies[id] + 1) * offering.cost);
    };
    fork.add(*absl::c_min_element(offerings, [&](OfferingId a, OfferingId b) { return rank(a) < rank(b); }));
    if (!fork.added().back().boots) fork.take_back_last();
  }
}

}  // namespace

NodeCounts nodes_for_empty_domains(Replayer& replayer) {
  ClusterFork fork = replayer.base().branch();
  const schedule::Cluster& cluster = fork.cluster();
  const auto spreads = [&](PodId pod) {
    return absl::c_any_of(cluster.pod(pod).spec->spread, spreads_over_domains);
  };
  if (cluster.snapshot().node_pools.empty() || absl::c_none_of(replayer.queue(), spreads))
    return fork.node_counts();
  std::vector<PodId> stuck;
  {
    ClusterFork unchanged = fork.branch();
    stuck = replayer.run_on(unchanged, schedule::Preempt::no).pending;
  }
  // A pod with a volume goes where that volume is.
  std::erase_if(stuck, [&](PodId pod) {
    return !spreads(pod) || !could_use_new_node(fork.scheduler(), pod) ||
           absl::c_any_of(cluster.state(pod).claims,
                          [&](ClaimId claim) { return !cluster.volumes()[claim].claim.volume_name.empty(); });
  });
  if (stuck.empty()) return fork.node_counts();
  Estimates estimates(fork, shortlist(fork, stuck));
  for (const PodClass& each : classify(stuck, cluster, estimates)) {
    for (const SpreadConstraint& constraint : cluster.pod(each.pods.front()).spec->spread) {
      if (spreads_over_domains(constraint)) open_domains(each, constraint, estimates, fork);
    }
  }
  return fork.node_counts();
}

bool opens_same_domains(const NodeCounts& planned, const NodeCounts& required, const Catalog& catalog) {
  if (node_count(required) == 0) return true;
  std::set<std::optional<OfferingId>> opened;
  for (const OfferingId id : catalog.offering_ids()) {
    if (planned[id] > 0) opened.insert(catalog.offerings[id].alternatives);
  }
  return absl::c_all_of(catalog.offering_ids(), [&](OfferingId id) {
    return required[id] == 0 || opened.contains(catalog.offerings[id].alternatives);
  });
}

}  // namespace kubestow::capacity
