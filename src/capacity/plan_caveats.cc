#include "capacity/plan_caveats.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <set>

#include "capacity/karpenter/spread_domains.h"
#include "machines/platforms.h"

namespace kubestow::capacity {
namespace {

void warn_of_price(const Offering& offering, const Catalog& catalog, Warnings& warnings) {
  const auto differs_in_size = [&](const Offering& other) {
    return other.prototype.allocatable != offering.prototype.allocatable;
  };
  if (offering.price_basis == machines::PriceBasis::size) {
    warnings.add(
        {},
        fmt::format("the type {} has no known price, so it is priced by its size; a PriceList can give one",
                    offering.prototype.labels.value_or(label::kInstanceType)));
  } else if (offering.price_basis == machines::PriceBasis::none &&
             absl::c_any_of(catalog.offerings, differs_in_size)) {
    warnings.add(
        {},
        fmt::format("group {} has no known price, so a node counts as 1; a NodeGroup can give its hourlyCost",
                    catalog.groups[offering.group].name));
  }
}

// One scale set serves all the zones of an AKS pool.
void warn_if_azure_picks_zone(const Offering& offering, const Catalog& catalog, Warnings& warnings) {
  const Group& group = catalog.groups[offering.group];
  if (!group.is_karpenters && machines::is_aks_node(offering.prototype) &&
      absl::c_any_of(catalog.offerings, [&](const Offering& other) {
        return other.group == offering.group && other.zone != offering.zone;
      }))
    warnings.add(
        {},
        fmt::format("group {} spans zones, and Azure picks the zone of each new node, so its nodes may not "
                    "come where they are planned",
                    group.name));
}

void warn_of_foreign_domains(const ClusterFork& fork, Plan& plan) {
  const Snapshot& snapshot = fork.cluster().snapshot();
  if (snapshot.node_pools.empty()) return;
  absl::flat_hash_set<const Node*> launched;
  for (const NewNode& added : plan.new_nodes) {
    if (machines::is_karpenter_node(*added.node)) launched.insert(added.node.get());
  }
  absl::flat_hash_set<const PodSpec*> seen;
  for (const Placement& placement : plan.placements) {
    const Pod& pod = *placement.pod;
    if (!launched.contains(placement.node.get()) || pod.is_daemon() || !seen.insert(pod.spec.get()).second)
      continue;
    const std::optional<ForeignDomain> domain = find_foreign_domain(*pod.spec, fork.catalog(), snapshot);
    if (domain && absl::c_count_if(snapshot.pods, [&](const auto& other) {
                    return other->ns == pod.ns && other->workload == pod.workload && other->active();
                  }) > domain->most_replicas)
      plan.warnings.add(
          pod.source,
          fmt::format("Karpenter would launch nodes for only {} replicas of {}, since it counts {} of "
                      "NodePool {} in their spread; kubestow check says how to mend that",
                      domain->most_replicas, pod.workload_name(), domain->value, domain->pool));
  }
}

}  // namespace

void add_caveats(const ClusterFork& fork, Plan& plan) {
  const Catalog& catalog = fork.catalog();
  std::set<GroupId> groups;
  std::set<OfferingId> offerings;
  for (const ClusterFork::Added& added : fork.added()) {
    if (!fork.cluster().nodes().present().contains(added.node) || !offerings.insert(added.offering).second)
      continue;
    const Offering& offering = catalog.offerings[added.offering];
    groups.insert(offering.group);
    warn_of_price(offering, catalog, plan.warnings);
    warn_if_azure_picks_zone(offering, catalog, plan.warnings);
  }
  // A pod that stays pending may do so because of what was assumed about any pool.
  for (const GroupId id : catalog.group_ids()) {
    if (!plan.pending.empty() && (catalog.groups[id].is_karpenters || !catalog.groups[id].limit_is_guess))
      groups.insert(id);
    for (const std::string& note : catalog.groups[id].notes_for_pending) {
      if (!plan.pending.empty()) plan.warnings.add(catalog.groups[id].pool->source, note);
    }
  }
  catalog.warn_of_assumptions({groups.begin(), groups.end()}, plan.warnings);
  warn_of_foreign_domains(fork, plan);
  for (const RemovedNode& removed : plan.scale_down.removed) {
    for (const PodPtr& pod : removed.evictions) {
      if (!pod->workload && pod->evictability != Evictability::permitted)
        plan.warnings.add(
            pod->source,
            fmt::format("pod {} has no controller; Karpenter evicts it all the same, and nothing replaces it",
                        pod->full_name()));
    }
  }
}

}  // namespace kubestow::capacity
