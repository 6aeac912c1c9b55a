#pragma once

#include "operate/http_server.h"
#include "operate/leader_term.h"

namespace kubestow::operate {

// What a webhook adds to a request, which it always allows.
struct AdmissionResponse {
  std::string patch;  // a JSON Patch
  std::vector<std::string> warnings;
};

// Answers an AdmissionReview with what `review` makes of its request. If that throws, there are no remarks.
HttpAnswer answer_review(const Services& services, const char* webhook, std::string body,
                         const std::function<AdmissionResponse(manifest::Value request)>& review);

// For a new pod of a replicated workload with no rule of its own, in a namespace that has opted in.
AdmissionResponse add_default_spread(const Services& services, manifest::Value request);

// The findings of `check` for a workload or a budget, laid over the cluster.
AdmissionResponse warn_of_findings(const Services& services, manifest::Value request);

}  // namespace kubestow::operate
