#pragma once

#include "model/snapshot.h"

// What `run --webhook` gives to new pods. The other commands expect it wherever a namespace has opted in.
namespace kubestow::workload {

bool opts_into_default_spread(const Labels& namespace_labels);

// Empty for a pod that has a rule of its own. `selector` is its controller's.
std::vector<SpreadConstraint> default_spread(const PodSpec& spec, const Labels& labels,
                                             const Selector& selector, const std::string& revision_label,
                                             bool has_zones);

}  // namespace kubestow::workload
