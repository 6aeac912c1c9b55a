#pragma once

#include "operate/leader_term.h"
#include "operate/schedule/live_cluster.h"

// The scheduler's requests. Each returns why it failed, or nothing.
namespace kubestow::operate {

// If no clear answer comes, it finds out what has happened before it returns.
std::string bind_pod(LeaderTerm& term, const Pod& pod, const std::string& node, const std::stop_token& stop);

// A claim as it was when a node was picked for its pod, and the volume that it is to take.
struct PendingClaim {
  AssumedBinding binding;
  ObservedPtr claim;
  ObservedPtr volume;
};
std::string ask_for_volumes(LeaderTerm& term, const Pod& pod, const std::string& node,
                            const std::vector<PendingClaim>& claims);

enum class ClaimProgress : std::uint8_t { bound, under_way, failed };
ClaimProgress progress_of(const PendingClaim& pending, const std::string& node, const InformerCache& cache);

struct Failure {
  std::string reason;
  std::string message;
  std::string nominated_node;
};
// Sets the PodScheduled condition and records an Event, unless the pod has changed since it was seen.
std::string report_failure(LeaderTerm& term, const Observed& seen, const Failure& failure);

std::string preempt_pod(LeaderTerm& term, const Pod& victim, const Pod& preemptor, const std::string& node);

}  // namespace kubestow::operate
