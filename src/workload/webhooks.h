#pragma once

#include <vector>

#include "model/snapshot.h"

// Admission webhooks that fail closed, and the pods that serve them.
namespace kubestow::workload {

// Sets `backends` and `is_down` on every webhook. PodSet::missing must be set.
void find_webhook_backends(Snapshot& snapshot);

// Returns the webhooks, of those whose state is known, that the API server may call for a new pod with these
// labels.
std::vector<const Webhook*> webhooks_for(const std::string& ns, const Labels& labels,
                                         const Snapshot& snapshot);

// Returns those of the pod's webhooks that the pod itself serves. Once no such pod is ready, none can be
// made.
std::vector<const Webhook*> own_webhooks(const Pod& pod, const Snapshot& snapshot);

// Returns the API server's refusal of a pod while no pod serves the webhook.
PodBlockerPtr webhook_blocker(const Webhook& webhook);

inline bool serves(const Pod& pod, const Webhook& webhook) {
  return pod.active() && pod.status.ready && webhook.is_served_by(pod.ns, *pod.labels);
}

}  // namespace kubestow::workload
