#pragma once

#include "operate/leader_term.h"

namespace kubestow::operate {

// Load balancers and kube-proxy know this taint of Cluster Autoscaler's, and stop sending traffic.
inline constexpr const char* kDeletionTaintKey = "ToBeDeletedByClusterAutoscaler";
inline constexpr const char* kCandidateTaintKey = "DeletionCandidateOfClusterAutoscaler";

// The effect is NoSchedule, and a cordon comes and goes with the deletion taint. They throw RemoteError, but
// not for a node that is gone.
void add_taint(LeaderTerm& term, const std::string& node, const std::string& key, const std::string& value);
void remove_taint(LeaderTerm& term, const std::string& node, const std::string& key);

}  // namespace kubestow::operate
