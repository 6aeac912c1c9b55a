#pragma once

#include "kube/credentials.h"
#include "manifest/object_json.h"

namespace kubestow::kube {

struct ApiCall {
  std::string method = "GET";
  std::string path;  // with its query
  Json body;
  std::string content_type = "application/json";
  Duration timeout = std::chrono::seconds(70);
  int tries = 7;
  // Asked right before each try: how long it may take at most. With no time, it is not sent.
  std::function<Duration()> time_allowed;
  std::function<void(std::string_view)> on_body;

  static ApiCall post(std::string path, Json body) { return {"POST", std::move(path), std::move(body)}; }
  static ApiCall merge_patch(std::string path, Json body) {
    return {"PATCH", std::move(path), std::move(body), "application/merge-patch+json"};
  }
  static ApiCall strategic_patch(std::string path, Json body) {
    return {"PATCH", std::move(path), std::move(body), "application/strategic-merge-patch+json"};
  }
};

struct ApiReply : HttpResponse {
  bool sent = true;

  // Whether a write that failed may have been carried out nonetheless.
  [[nodiscard]] bool is_in_doubt() const { return sent && (status == 0 || status >= 500); }
  // Why it failed, in the server's words.
  [[nodiscard]] std::string complaint() const;
  // Throws RemoteError if the call failed, or the body is no object.
  [[nodiscard]] Json json() const;
};

// Any thread may use it.
class ApiClient {
 public:
  explicit ApiClient(ClusterAccess access) : access_(std::move(access)), credentials_(access_) {}

  // Backs off and tries again when throttled. A read is also repeated after a server's or a network's fault.
  ApiReply call(const ApiCall& call, const std::stop_token& stop = {});
  [[nodiscard]] const ClusterAccess& access() const { return access_; }

 private:
  ApiReply try_once(const ApiCall& call, const std::stop_token& stop);

  ClusterAccess access_;
  Credentials credentials_;
  HttpClient http_;
};

// Such as /apis/apps/v1/namespaces/shop/deployments/web. The namespace and the name may be empty.
std::string api_path(const std::string& api_version, const std::string& plural, const std::string& ns = "",
                     const std::string& name = "");

// Now, in RFC 3339, to the second or the microsecond.
std::string timestamp();
std::string micro_timestamp();

}  // namespace kubestow::kube
