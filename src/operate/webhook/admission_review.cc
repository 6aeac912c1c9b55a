#include "operate/webhook/admission_review.h"

#include <absl/strings/escaping.h>

#include "manifest/json_reader.h"
#include "operate/log.h"

namespace kubestow::operate {
namespace {

constexpr Metric kReviews = {"webhook_reviews_total", "Admission reviews, by webhook and result"};

}  // namespace

HttpAnswer answer_review(const Station& station, const char* webhook, std::string body,
                         const std::function<Remarks(manifest::Value request)>& review) {
  std::string uid;
  Remarks remarks;
  std::string result = "passed";
  try {
    manifest::read_json(body, nullptr, [&](manifest::Value document) {
      if (!uid.empty()) return;
      uid = document["request"]["uid"].string();
      if (!uid.empty()) remarks = review(document["request"]);
    });
  } catch (const std::exception& error) {
    if (!uid.empty())
      log_warning("a request is let through unreviewed", {{"webhook", webhook}, {"cause", error.what()}});
    result = "failed";
  }
  if (uid.empty()) return {400, "expected an AdmissionReview\n"};
  Json response = {{"uid", uid}, {"allowed", true}};
  if (!remarks.warnings.empty()) {
    response["warnings"] = remarks.warnings;
    result = "warned";
  }
  if (!remarks.patch.empty() && !station.settings.dry_run) {
    response.update(Json{{"patchType", "JSONPatch"}, {"patch", absl::Base64Escape(remarks.patch)}});
    result = "patched";
  }
  station.metrics.count(kReviews, {{"webhook", webhook}, {"result", result}});
  return {200,
          manifest::json_text(
              {{"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}}),
          "application/json"};
}

}  // namespace kubestow::operate
