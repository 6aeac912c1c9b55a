#pragma once

#include "capacity/cluster_fork.h"

namespace kubestow::operate {

// What is to be said and done about a pod for which no node has room and an address. It holds for as long as
// the cluster does not change.
class FitError {
 public:
  FitError(capacity::ClusterFork& fork, PodId pod);

  [[nodiscard]] bool also_holds_for(PodId other) const;
  [[nodiscard]] const std::optional<schedule::PreemptionCandidate>& preemption_candidate() const {
    return preemption_candidate_;
  }
  // The node that it is nominated to, while its victims are still there; otherwise empty.
  [[nodiscard]] const std::string& awaited_node() const { return awaited_node_; }
  // The first call costs a look at every node.
  const std::string& message();

 private:
  capacity::ClusterFork& fork_;
  PodId pod_;
  std::uint64_t revision_;
  std::optional<schedule::PreemptionCandidate> preemption_candidate_;
  bool has_spared_victims_ = false;
  std::string awaited_node_;
  std::string message_;
};

}  // namespace kubestow::operate
