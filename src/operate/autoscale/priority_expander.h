#pragma once

#include "operate/autoscale/autoscaler_snapshot.h"
#include "operate/leader_term.h"

namespace kubestow::operate {

// Reads the ConfigMap of Cluster Autoscaler's priority expander, and ranks the scan's groups by it. A higher
// rank is preferred, and a group that no pattern matches has the lowest. If the ConfigMap is missing or
// cannot be understood, a warning is added to the scan and no group is preferred, as in Cluster Autoscaler.
// Throws RemoteError if the API server fails.
std::map<std::string, int> read_group_priorities(LeaderTerm& term, AutoscalerSnapshot& scan);

}  // namespace kubestow::operate
