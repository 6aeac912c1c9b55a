#pragma once

#include <map>
#include <string>

#include "model/snapshot.h"

namespace kubestow::workload {

// Makes the new nodes of each named group be of the given instance type, as `--replace-nodes` asks. A
// NodePool then allows only that type. Throws InputError for a group or a type that is not known.
void change_instance_types(Snapshot& snapshot, const std::map<std::string, std::string>& types_by_group);

// Takes the nodes of those groups out of a prepared snapshot, and makes the replacements of their pods
// pending.
void retire_old_nodes(Snapshot& snapshot);

}  // namespace kubestow::workload
