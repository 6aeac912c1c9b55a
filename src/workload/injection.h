#pragma once

#include "model/snapshot.h"

// What mutating webhooks do to a pod, as far as the input shows it.
namespace kubestow::workload {

// Compares a running pod with the template that made it. `admitted` is what the API server's own plugins
// would make of `written` today. Larger resources count as injected only if `is_certain` says that this very
// template made the pod, since they may otherwise come from an earlier one. Returns null if nothing was
// added.
std::shared_ptr<const Injection> infer_injection(const Pod& running, const PodSpec& written,
                                                 const PodSpec& admitted, bool is_certain);

// Adds what the spec does not state itself.
void inject(PodSpec& spec, const Injection& injection);

// Sets requests and limits as the VerticalPodAutoscaler's webhook does, within the namespace's LimitRanges.
void apply_recommendations(PodSpec& spec, const std::vector<Recommendation>& recommendations,
                           const std::string& ns, const Snapshot& snapshot);

}  // namespace kubestow::workload
