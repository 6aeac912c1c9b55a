#pragma once

#include <memory>

#include "model/node.h"
#include "model/workload.h"

namespace kubestow::workload {

// Adds the tolerations that the DaemonSet controller gives to all its pods.
void add_daemon_tolerations(PodSpec& spec);

// Whether the DaemonSet controller creates a pod for this node. The pod may still not fit there.
bool runs_on(const DaemonTemplate& daemon, const Node& node);

// Makes the DaemonSet's pod for this node. The pod is pinned to the node, but not yet bound.
std::shared_ptr<Pod> daemon_pod(const DaemonTemplate& daemon, const Node& node);

// Makes a template that repeats a running pod on other nodes. This is for a static pod, or for a pod whose
// DaemonSet is not in the input.
DaemonTemplate daemon_like(const Pod& running);

}  // namespace kubestow::workload
