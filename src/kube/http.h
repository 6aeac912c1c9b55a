#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "kube/waiting.h"

namespace kubestow::kube {

// The cluster or the cloud failed. A command ends with status 3.
class RemoteError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// How to reach a server. Certificates and keys are PEM text.
struct Route {
  std::string authority;  // empty: the system's
  std::string certificate;
  std::string key;
  std::string server_name;  // to expect in its certificate, in place of the URL's host
  bool insecure = false;
  std::string proxy;    // empty: as the environment says
  bool direct = false;  // whatever the environment says
  bool compressed = true;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::string body;
  Route route;
  Duration timeout = std::chrono::seconds(70);
  // For AWS: "aws:amz:REGION:SERVICE", and the key to sign with.
  std::string signing_scope;
  std::string signing_key_id;
  std::string signing_secret;
  // Takes a successful response as it arrives, in place of `body`.
  std::function<void(std::string_view)> on_body;
};

struct HttpResponse {
  int status = 0;  // 0 if no whole response came
  std::string body;
  std::string failure;            // why not
  bool failure_may_pass = false;  // unlike a wrong certificate, say
  Duration retry_after{};

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
};

// Keeps connections open between requests. Any thread may use it. It follows no redirect.
class HttpClient {
 public:
  HttpClient();
  ~HttpClient();

  HttpResponse send(const HttpRequest& request, const std::stop_token& stop = {});

 private:
  class Connection;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

std::string url_escaped(const std::string& text);
// Without a user's name and password, and so fit to print. Empty if it is no HTTP URL.
std::string printable_url(const std::string& url);
std::string host_of(const std::string& url);
bool is_loopback(const std::string& host);

}  // namespace kubestow::kube
