#pragma once

#include "operate/http_server.h"
#include "operate/leader_term.h"

namespace kubestow::operate {

// What a webhook adds to its answer. The request is always allowed.
struct AdmissionResponse {
  std::string patch;  // a JSON Patch; empty for no change
  std::vector<std::string> warnings;
};

// Answers the AdmissionReview in `body` with what `review` returns for its request. If `review` throws, the
// request is allowed without a patch or warnings. A dry run leaves out the patch. `webhook` names the webhook
// in logs and metrics.
HttpAnswer answer_review(const Services& services, const char* webhook, std::string body,
                         const std::function<AdmissionResponse(manifest::Value request)>& review);

// The mutating webhook. It adds the default topology spread constraints to a new pod of a ReplicaSet,
// StatefulSet or ReplicationController, if the namespace has opted in and the pod has neither a spread
// constraint nor pod affinity or anti-affinity. For any other request the response is empty.
AdmissionResponse add_default_spread(const Services& services, manifest::Value request);

// The validating webhook. It applies a new or changed workload or PodDisruptionBudget to a copy of the
// cluster, and returns the findings of `check` about that object as warnings. Throws RemoteError while the
// cache is stale.
AdmissionResponse warn_of_findings(const Services& services, manifest::Value request);

}  // namespace kubestow::operate
