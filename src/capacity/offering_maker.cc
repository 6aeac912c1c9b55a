#include "capacity/offering_maker.h"

#include <absl/container/flat_hash_set.h>

#include "workload/daemons.h"

namespace kubestow::capacity {

OfferingMaker::OfferingMaker(const Snapshot& snapshot, Warnings& warnings)
    : snapshot_(snapshot), warnings_(warnings), zones_(snapshot), catalog_{.prices = snapshot.prices} {
  absl::flat_hash_set<std::string> described;
  for (const Workload& workload : snapshot.workloads) described.insert(workload.full_name());
  for (const auto& pod : snapshot.pods) {
    const bool undescribed = pod->is_daemon() && !described.contains(pod->workload_name());
    if (pod->active() && (undescribed || pod->owner.kind == "Node"))
      unlisted_daemon_pods_[pod->node_name].push_back(pod.get());
  }
}

Offering& OfferingMaker::add(Offering offering, machines::Price price, const Members& examples) {
  offering.zone = offering.prototype.zone();
  offering.cost = as_cost(price);
  offering.price_basis = price.basis;
  offering.network = std::make_shared<const network::NodeNetwork>(
      network::describe_network(snapshot_, offering.prototype, warnings_));
  if (!examples.empty()) {
    for (const Pod* pod : unlisted_daemon_pods_[examples.front()->name])
      offering.inferred_daemons.push_back(workload::daemon_like(*pod));
  }
  return catalog_.offerings[catalog_.offerings.add(std::move(offering))];
}

}  // namespace kubestow::capacity
