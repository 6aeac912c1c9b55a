#pragma once

#include "operate/http_server.h"
#include "operate/shift.h"

namespace kubestow::operate {

// What a webhook adds to a request, which it always allows.
struct Remarks {
  std::string patch;  // a JSON Patch
  std::vector<std::string> warnings;
};

// Answers an AdmissionReview with what `review` makes of its request. If that throws, there are no remarks.
HttpAnswer answer_review(const Station& station, const char* webhook, std::string body,
                         const std::function<Remarks(manifest::Value request)>& review);

// For a new pod of a replicated workload with no rule of its own, in a namespace that has opted in.
Remarks add_default_spread(const Station& station, manifest::Value request);

// The findings of `check` for a workload or a budget, laid over the cluster.
Remarks warn_of_findings(const Station& station, manifest::Value request);

}  // namespace kubestow::operate
