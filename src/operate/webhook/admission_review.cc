#include "operate/webhook/admission_review.h"

#include <absl/strings/escaping.h>

#include "manifest/json_reader.h"
#include "operate/log.h"

namespace kubestow::operate {
namespace {

constexpr Metric kReviews = {"webhook_reviews_total", "Admission reviews, by webhook and result"};

}  // namespace

HttpAnswer answer_review(const Services& services, const char* webhook, std::string body,
                         const std::function<AdmissionResponse(manifest::Value request)>& review) {
  std::string uid;
  AdmissionResponse added;
  std::string result = "passed";
  try {
    manifest::read_json(body, nullptr, [&](manifest::Value document) {
      if (!uid.empty()) return;
      uid = document["request"]["uid"].string();
      if (!uid.empty()) added = review(document["request"]);
    });
  } catch (const std::exception& error) {
    if (!uid.empty())
      log_warning("a request is let through unreviewed", {{"webhook", webhook}, {"cause", error.what()}});
    result = "failed";
  }
  if (uid.empty()) return {400, "expected an AdmissionReview\n"};
  Json response = {{"uid", uid}, {"allowed", true}};
  if (!added.warnings.empty()) {
    response["warnings"] = added.warnings;
    result = "warned";
  }
  if (!added.patch.empty() && !services.settings.dry_run) {
    response.update(Json{{"patchType", "JSONPatch"}, {"patch", absl::Base64Escape(added.patch)}});
    result = "patched";
  }
  services.metrics.count(kReviews, {{"webhook", webhook}, {"result", result}});
  return {200,
          manifest::json_text(
              {{"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}}),
          "application/json"};
}

}  // namespace kubestow::operate
