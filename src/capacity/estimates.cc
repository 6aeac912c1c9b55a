#include "capacity/estimates.h"

#include <absl/algorithm/container.h>

#include "schedule/filters/resources.h"

namespace kubestow::capacity {

int copies_in(const Room& room, const std::vector<schedule::ResourceAmount>& requests, int at_most) {
  std::int64_t copies = at_most;
  for (const auto& [resource, amount] : requests) {
    if (index_of(resource) >= room.size() || room[resource] < amount) return 0;
    copies = std::min(copies, room[resource] / amount);
  }
  return static_cast<int>(copies);
}

Room free_on(const schedule::Cluster& cluster, NodeId node) {
  const schedule::ResourceTable& table = cluster.resources();
  Room room;
  for (std::size_t index = 0; index < table.resource_count(); ++index) {
    const auto resource = static_cast<ResourceId>(index);
    room.add(std::max<std::int64_t>(table.allocatable(resource)[node] - table.requested(resource)[node], 0));
  }
  return room;
}

Estimates::Estimates(const ClusterFork& base, std::vector<OfferingId> offerings, Daemons daemons)
    : cluster_(base.cluster()), catalog_(base.catalog()), measured_(std::move(offerings)) {
  offerings_.resize(catalog_.offerings.size());
  for (const OfferingId offering : measured_) {
    ClusterFork trial = base.branch();
    const NodeId node = trial.add(offering);
    const bool runs_all = cluster_.pods_on(node).size() == trial.daemons().size();
    while (daemons == Daemons::ignored && !cluster_.pods_on(node).empty())
      cluster_.unbind(cluster_.pods_on(node).back());
    offerings_[offering] = {cluster_.nodes().share(node), free_on(cluster_, node), runs_all,
                            trial.addresses().network(index_of(node)).capacity};
  }
}

const Estimates::ShapeFacts& Estimates::of(PodId id) {
  const auto [entry, is_new] = shapes_.try_emplace(cluster_.state(id).shape);
  ShapeFacts& facts = entry->second;
  if (!is_new) return facts;
  const PodSpec& spec = *cluster_.pod(id).spec;
  const auto eligibility =
      workload::NodeEligibility::for_scheduler(spec, cluster_.snapshot().profile_for(spec));
  facts.one_per_node = schedule::one_per_node_keys(cluster_, id);
  facts.requests = schedule::checked_requests(cluster_, id);
  facts.admitted.resize(catalog_.offerings.size());
  facts.copies.resize(catalog_.offerings.size());
  for (const OfferingId offering : measured_) {
    const Node& node = *offerings_[offering].node;
    facts.admitted[offering] = eligibility.admits(node) ? 1 : 0;
    int copies = facts.admitted[offering] != 0 ? copies_in(room(offering), facts.requests,
                                                           schedule::max_copies_on(node, facts.one_per_node))
                                               : 0;
    if (network::address_need(spec) == network::AddressNeed::from_pool)
      copies = std::min(copies, offerings_[offering].addresses);
    facts.copies[offering] = copies;
    if (copies == 0) continue;
    const double each = static_cast<double>(std::max<Cost>(catalog_.offerings[offering].cost, 1)) / copies;
    if (facts.unit_cost == 0 || each < facts.unit_cost) facts.unit_cost = each;
  }
  return facts;
}

double Estimates::value_of_filling(OfferingId offering, std::span<const Batch> batches) {
  Room left = room(offering);
  double total = 0;
  for (const Batch& batch : batches) {
    const ShapeFacts& facts = of(batch.example);
    const int taken = copies_in(left, facts.requests, std::min(batch.count, facts.copies[offering]));
    if (taken == 0) continue;
    for (const auto& [resource, amount] : facts.requests) left[resource] -= taken * amount;
    total += taken * facts.unit_cost;
  }
  return total;
}

}  // namespace kubestow::capacity
