#pragma once

#include "capacity/cluster_fork.h"

namespace kubestow::operate {

// The result for a pod that no node has both room and an IP address for, like kube-scheduler's FitError: the
// explanation, and whether preemption would help. It is valid only while the cluster does not change.
class FitError {
 public:
  FitError(capacity::ClusterFork& fork, PodId pod);

  // Whether this result can be reused for another pod: the cluster is unchanged, and the filters cannot tell
  // the two pods apart.
  [[nodiscard]] bool also_holds_for(PodId other) const;
  // The node and the victims to preempt. The result is empty if preemption is not allowed or would not help.
  [[nodiscard]] const std::optional<schedule::PreemptionCandidate>& preemption_candidate() const {
    return preemption_candidate_;
  }
  // The node that the pod is nominated to, while the victims there are still terminating; otherwise empty.
  [[nodiscard]] const std::string& awaited_node() const { return awaited_node_; }
  // The message for the PodScheduled condition. The first call examines every node, and later calls are
  // cached.
  const std::string& message();

 private:
  capacity::ClusterFork& fork_;
  PodId pod_;
  std::uint64_t revision_;
  std::optional<schedule::PreemptionCandidate> preemption_candidate_;
  bool has_spared_victims_ = false;  // whether may_evict_for() has rejected a preemption candidate
  std::string awaited_node_;
  std::string message_;
};

}  // namespace kubestow::operate
