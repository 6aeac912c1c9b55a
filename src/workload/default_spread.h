#pragma once

#include "model/snapshot.h"

// The topology spread constraints that `run --webhook` adds to new pods. The other commands assume them in
// every namespace that has opted in.
namespace kubestow::workload {

bool opts_into_default_spread(const Labels& namespace_labels);

// Returns soft constraints by hostname and, if `has_zones`, by zone. `selector` is that of the pod's
// controller. The result is empty if the pod has spread constraints or pod affinity terms of its own, or if
// the selector does not match its labels.
std::vector<SpreadConstraint> default_spread(const PodSpec& spec, const Labels& labels,
                                             const Selector& selector, const std::string& revision_label,
                                             bool has_zones);

}  // namespace kubestow::workload
