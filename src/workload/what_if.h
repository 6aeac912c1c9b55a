#pragma once

#include <map>
#include <set>
#include <string>

#include "model/snapshot.h"

// Changes to the input that a user asks about. They apply to a snapshot as written, before prepare().
// Workloads are named as Kind/namespace/name.
namespace kubestow::workload {

// Gives the workloads these numbers of replicas. With `deletes_surplus`, the pods beyond that are gone too:
// the highest ordinals, or else the unready pods and those on the nodes with most replicas. Throws InputError
// for a workload without a single number of replicas.
void resize(Snapshot& snapshot, const std::map<std::string, int>& sizes, bool deletes_surplus);

// Removes the workloads' pods, the objects that they own (such as ReplicaSets), their status and their
// earlier templates, as if they were deployed for the first time.
void forget_deployment(Snapshot& snapshot, const std::set<std::string>& workloads);

}  // namespace kubestow::workload
