#pragma once

#include "operate/leader_term.h"

namespace kubestow::operate {

// Cluster Autoscaler's soft taint for an unneeded node. kubestow only ever removes it.
inline constexpr const char* kCandidateTaintKey = "DeletionCandidateOfClusterAutoscaler";

// These two functions add and remove a NoSchedule taint. With the deletion taint, the node is also cordoned
// if the settings say so, and removing the taint undoes that cordon. Both throw RemoteError, but not for a
// node that is gone.
void add_taint(LeaderTerm& term, const std::string& node, const std::string& key, const std::string& value);
void remove_taint(LeaderTerm& term, const std::string& node, const std::string& key);

}  // namespace kubestow::operate
