#pragma once

#include "operate/leader_term.h"
#include "operate/schedule/live_cluster.h"

// The scheduler's writes to the API server. The functions that return a string block, and return why they
// failed, or an empty string on success.
namespace kubestow::operate {

// Binds the pod and records a Scheduled Event. If the answer is unclear or a conflict, the pod is read back
// to learn whether it is bound to the node.
std::string bind_pod(LeaderTerm& term, const Pod& pod, const std::string& node, const std::stop_token& stop);

// An unbound PersistentVolumeClaim and the volume that it is to take, as the cache had them when a node was
// picked for the pod.
struct PendingClaim {
  AssumedBinding binding;
  ObservedPtr claim;
  ObservedPtr volume;  // null if a volume is to be provisioned
};
// Starts the binding of the claims, as kube-scheduler's VolumeBinding plugin does: it sets the claimRef of an
// existing volume, or else the selected-node annotation of the claim. It does not wait for the result.
std::string ask_for_volumes(LeaderTerm& term, const Pod& pod, const std::string& node,
                            const std::vector<PendingClaim>& claims);

// How far the binding of a claim has come. The values are ordered from best to worst.
enum class ClaimProgress : std::uint8_t { bound, under_way, failed };
// Reads from the cache what has become of a claim since ask_for_volumes().
ClaimProgress progress_of(const PendingClaim& pending, const std::string& node, const InformerCache& cache);

// Why a pod is not scheduled, as it is written to the pod's status.
struct Failure {
  std::string reason;
  std::string message;
  std::string nominated_node;  // empty to clear nominatedNodeName
};
// Sets the PodScheduled condition and nominatedNodeName, and records a FailedScheduling Event. Fails if the
// pod has changed since the version `seen`.
std::string report_failure(LeaderTerm& term, const Observed& seen, const Failure& failure);

// Gives the victim the DisruptionTarget condition and deletes it. A victim that is already gone counts as
// success.
std::string preempt_pod(LeaderTerm& term, const Pod& victim, const Pod& preemptor, const std::string& node);

}  // namespace kubestow::operate
