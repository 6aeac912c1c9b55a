#pragma once

#include "control/replacement.h"
#include "control/workload_backoff.h"
#include "operate/leader_term.h"

namespace kubestow::operate {

// A mode's back-off from workloads. It is kept in the mode's ConfigMap, and shown in a gauge and in Events.
class SparedWorkloads {
 public:
  SparedWorkloads(LeaderTerm& term, const Metric& gauge) : term_(term), gauge_(gauge) {}

  // Takes the back-offs from the data of the ConfigMap.
  void read(const Json& saved_state) { backoff_.emplace(saved_state.value("workloadBackoff", "")); }
  // Returns the workloads to leave alone now, and updates the gauge. Throws RemoteError.
  std::set<std::string> current();
  // Backs off from the pod's workload. Throws RemoteError if that cannot be saved, but holds in this term
  // anyway.
  void note_failure(const control::EvictedPod& evicted, const std::string& cause);

 private:
  control::WorkloadBackoff& backoff();

  LeaderTerm& term_;
  const Metric& gauge_;
  std::optional<control::WorkloadBackoff> backoff_;
};

// Returns an ObjectReference to the pod.
Json reference_to(const control::EvictedPod& evicted);

}  // namespace kubestow::operate
