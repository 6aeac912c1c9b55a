#pragma once

#include <memory>

#include "model/node.h"
#include "model/workload.h"

namespace kubestow::workload {

// Adds the tolerations that the DaemonSet controller gives to all its pods.
void add_daemon_tolerations(PodSpec& spec);

bool runs_on(const DaemonTemplate& daemon, const Node& node);

// The daemon's pod for this node: pinned to it, and not yet bound.
std::shared_ptr<Pod> daemon_pod(const DaemonTemplate& daemon, const Node& node);

// A template that repeats a running daemon or static pod whose DaemonSet is not in the input.
DaemonTemplate daemon_like(const Pod& running);

}  // namespace kubestow::workload
