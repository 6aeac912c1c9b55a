#pragma once

#include <optional>
#include <set>
#include <string>

#include "model/pod_spec.h"

namespace kubestow::schedule {

// If every term of the required affinity names its nodes, kube-scheduler looks at only those.
std::optional<std::set<std::string>> named_nodes(const PodSpec& spec);

}  // namespace kubestow::schedule
