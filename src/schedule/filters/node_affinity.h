#pragma once

#include <optional>
#include <set>
#include <string>

#include "model/pod_spec.h"

namespace kubestow::schedule {

// Returns the node names to which required node affinity confines the pod, if every term names a node.
// kube-scheduler then checks only those nodes. The optional is empty if the pod is not confined by name, and
// the set is empty if no term can match.
std::optional<std::set<std::string>> named_nodes(const PodSpec& spec);

}  // namespace kubestow::schedule
