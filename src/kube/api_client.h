#pragma once

#include "kube/credentials.h"
#include "manifest/object_json.h"

namespace kubestow::kube {

// One request to the API server, with its timeout and its limit on retries.
struct ApiCall {
  std::string method = "GET";
  std::string path;  // including the query string
  Json body;
  std::string content_type = "application/json";
  Duration timeout = std::chrono::seconds(70);  // for each attempt
  int tries = 7;                                // the maximum number of attempts
  // If set, this is called right before each attempt, and caps the attempt's timeout. If it returns no time,
  // the request is not sent. A leader uses it to keep its writes within its term.
  std::function<Duration()> time_allowed;
  // If set, this receives the body of a 200 response in chunks as it arrives, as a watch needs.
  std::function<void(std::string_view)> on_body;

  static ApiCall post(std::string path, Json body) { return {"POST", std::move(path), std::move(body)}; }
  static ApiCall merge_patch(std::string path, Json body) {
    return {"PATCH", std::move(path), std::move(body), "application/merge-patch+json"};
  }
  static ApiCall strategic_patch(std::string path, Json body) {
    return {"PATCH", std::move(path), std::move(body), "application/strategic-merge-patch+json"};
  }
};

// The API server's response to an ApiCall, or the reason why there was none.
struct ApiReply : HttpResponse {
  bool sent = true;  // false if the last attempt was not sent, for lack of credentials or time

  // Whether a write that failed may have been carried out nonetheless.
  [[nodiscard]] bool is_in_doubt() const { return sent && (status == 0 || status >= 500); }
  // Describes why the call failed, with the server's Status message if there is one.
  [[nodiscard]] std::string error_message() const;
  // Parses the body. Throws RemoteError if the call failed, or the body is not a JSON object.
  [[nodiscard]] Json json() const;
};

// A client for one API server, which adds authentication and retries. The client is thread-safe.
class ApiClient {
 public:
  explicit ApiClient(ClusterAccess access) : access_(std::move(access)), credentials_(access_) {}

  // Sends the request, and returns the last reply even if it is a failure. Any request is retried with
  // back-off after a 429, and once with renewed credentials after a 401. A GET is also retried after a 5xx or
  // a transient network failure.
  ApiReply call(const ApiCall& call, const std::stop_token& stop = {});
  [[nodiscard]] const ClusterAccess& access() const { return access_; }

 private:
  ApiReply try_once(const ApiCall& call, const std::stop_token& stop);

  ClusterAccess access_;
  Credentials credentials_;
  HttpClient http_;
};

// Builds a path such as /apis/apps/v1/namespaces/shop/deployments/web. The namespace and name may be empty.
std::string api_path(const std::string& api_version, const std::string& plural, const std::string& ns = "",
                     const std::string& name = "");

// These two return the current time in RFC 3339, to the second and to the microsecond.
std::string timestamp();
std::string micro_timestamp();

}  // namespace kubestow::kube
