#include "operate/autoscale/karpenter_pods.h"

#include <absl/algorithm/container.h>

#include "capacity/shortlist.h"

namespace kubestow::operate {

void leave_pods_to_karpenter(schedule::Scheduler& scheduler, std::vector<PodId>& pending) {
  const schedule::Cluster& cluster = scheduler.cluster();
  const Snapshot& snapshot = cluster.snapshot();
  if (snapshot.node_pools.empty() || pending.empty()) return;
  Warnings unused;
  const capacity::Catalog catalog = capacity::make_catalog(snapshot, unused, {.bad_group_fails = false});
  const capacity::ClusterFork base(scheduler, catalog, network::AddressLedger(snapshot, unused));
  for (const capacity::OfferingId offering : capacity::shortlist(base, pending)) {
    const capacity::Group& group = catalog.groups[catalog.offerings[offering].group];
    if (group.pool == nullptr || !base.has_room_for(offering)) continue;
    capacity::ClusterFork trial = base.branch();
    const NodeId node = trial.add(offering);
    std::erase_if(pending, [&](PodId pod) {
      return scheduler.would_try(pod) && group.launches_for(*cluster.pod(pod).spec) &&
             scheduler.fits(pod, node);
    });
  }
}

}  // namespace kubestow::operate
