#include "workload/webhooks.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

namespace kubestow::workload {
namespace {

bool is_called_for(const Webhook& webhook, const std::string& ns, const Labels& labels,
                   const Snapshot& snapshot) {
  return webhook.object_selector.matches(labels) &&
         webhook.namespace_selector.matches(snapshot.labels_of_namespace(ns));
}

// A pod that is bound and not ready is taken to stay so, and one that is pending is taken to start.
bool is_down(const Webhook& webhook, bool is_stored, const Snapshot& snapshot) {
  // Without nodes, the input is a first installation, which can register the webhook after its pods.
  if (snapshot.nodes.empty()) return false;
  bool shows_backends = is_stored;
  for (const auto& pod : snapshot.pods) {
    if (!webhook.is_served_by(pod->ns, *pod->labels)) continue;
    if (pod->active() && (pod->status.ready || pod->node_name.empty())) return false;
    shows_backends = true;
  }
  for (const Workload& workload : snapshot.workloads) {
    for (const PodSet& set : workload.sets) {
      if (!workload.topmost || !webhook.is_served_by(workload.ns, set.pod.labels)) continue;
      const bool makes_pods = set.missing > 0 || set.outdated;
      if (makes_pods && !is_called_for(webhook, workload.ns, set.pod.labels, snapshot)) return false;
      // A chart that is laid over a dump may likewise create the pods first.
      if (makes_pods && !is_stored && !workload.stored && snapshot.overlays.admission.contains("webhook"))
        return false;
      shows_backends = true;
    }
  }
  return shows_backends;
}

}  // namespace

void find_webhook_backends(Snapshot& snapshot) {
  for (WebhookConfiguration& configuration : snapshot.webhook_configurations) {
    for (Webhook& webhook : configuration.webhooks) {
      for (const Service& service : snapshot.services) {
        if (service.name == webhook.service_name && service.ns == webhook.service_ns)
          webhook.backends = service.selector;
      }
      webhook.is_down =
          webhook.lacks_service || (webhook.backends && is_down(webhook, configuration.stored, snapshot));
    }
  }
}

std::vector<const Webhook*> webhooks_for(const std::string& ns, const Labels& labels,
                                         const Snapshot& snapshot) {
  std::vector<const Webhook*> called;
  for (const WebhookConfiguration& configuration : snapshot.webhook_configurations) {
    for (const Webhook& webhook : configuration.webhooks) {
      if ((webhook.backends || webhook.is_down) && is_called_for(webhook, ns, labels, snapshot))
        called.push_back(&webhook);
    }
  }
  return called;
}

std::vector<const Webhook*> own_webhooks(const Pod& pod, const Snapshot& snapshot) {
  std::vector<const Webhook*> own = webhooks_for(pod.ns, *pod.labels, snapshot);
  std::erase_if(own, [&](const Webhook* webhook) { return !webhook->is_served_by(pod.ns, *pod.labels); });
  return own;
}

PodBlockerPtr webhook_blocker(const Webhook& webhook) {
  return make_blocker(
      PodBlocker::Kind::admission,
      fmt::format("failed calling webhook \"{}\": no ready pod is behind Service {}/{}", webhook.name,
                  webhook.service_ns, webhook.service_name),
      fmt::format("set failurePolicy: Ignore on the webhook {} until a pod behind Service {}/{} is ready",
                  webhook.name, webhook.service_ns, webhook.service_name));
}

}  // namespace kubestow::workload
