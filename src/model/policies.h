#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/pod.h"

// The objects by which a cluster changes or refuses new pods.
namespace kubestow::inline model {

// The fields of a PriorityClass that admission copies into pods.
struct PriorityClass {
  std::string name;
  std::int32_t value = 0;
  bool global_default = false;
  bool may_preempt = true;
};

// The overhead and scheduling rules that a RuntimeClass adds to its pods at admission.
struct RuntimeClass {
  std::string name;
  ResourceList overhead;
  Labels node_selector;
  std::vector<Toleration> tolerations;
};

// The bounds of one item of a LimitRange.
struct LimitBounds {
  enum class Type : std::uint8_t { container, pod, claim };
  Type type{};
  ResourceList min;
  ResourceList max;
  ResourceList max_ratio;  // `maxLimitRequestRatio`
};

// A LimitRange. `requests` and `limits` are the defaults for containers that leave a resource out.
struct LimitRange {
  std::string ns;
  std::string name;
  ResourceList requests;
  ResourceList limits;
  std::vector<LimitBounds> bounds;
};

// What a VerticalPodAutoscaler writes into one container of a new pod.
struct Recommendation {
  std::string container;
  ResourceList requests;
  bool scales_limits = true;  // whether the limits keep their ratio to the requests
};

// A VerticalPodAutoscaler. `recommendations` is empty if its mode is Off.
struct VerticalAutoscaler {
  std::string workload;  // Kind/namespace/name
  std::vector<Recommendation> recommendations;
};

// An admission webhook that is called for new pods, is served by pods in the cluster, and has the
// `failurePolicy` Fail. While none of those pods is ready, the API server refuses the pods that it covers.
struct Webhook {
  std::string name;
  std::string service_ns;
  std::string service_name;
  Selector namespace_selector;
  Selector object_selector;
  bool has_conditions = false;  // whether `matchConditions`, which are not evaluated, may exempt a pod
  Source source;
  bool lacks_service = false;  // whether the input shows that its Service does not exist

  // workload::prepare() sets the next two fields.
  std::optional<Selector> backends;  // the selector of its Service, if that is in the input
  bool is_down = false;              // whether no pod serves it, and none is on its way

  [[nodiscard]] bool is_served_by(const std::string& ns, const Labels& labels) const {
    return backends && ns == service_ns && backends->matches(labels);
  }
};

// A MutatingWebhookConfiguration or a ValidatingWebhookConfiguration.
struct WebhookConfiguration {
  std::vector<Webhook> webhooks;
  bool stored = false;  // whether it came from an API server
};

// What the input shows of the API server's own settings. workload::prepare() works it out.
struct AdmissionPlugins {
  bool tolerates_extended_resources = false;  // ExtendedResourceToleration, as on GKE, EKS and AKS
  bool limits_critical_pods = false;          // whether a system-critical pod needs a quota, as on GKE
  bool lists_priority_classes = false;        // whether a class that the input lacks does not exist
};

}  // namespace kubestow::inline model
