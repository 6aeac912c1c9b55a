#pragma once

#include "schedule/cluster.h"

namespace kubestow::schedule {

// Returns the nodes that the pod's node selector, required node affinity and tolerations admit, whatever runs
// on them.
inline NodeSet admitting_nodes(Cluster& cluster, const PodSpec& spec) {
  NodeSet nodes = cluster.nodes().present();
  cluster.nodes().keep_admitted(
      workload::NodeEligibility::for_scheduler(spec, cluster.snapshot().profile_for(spec)), nodes);
  return nodes;
}

}  // namespace kubestow::schedule
