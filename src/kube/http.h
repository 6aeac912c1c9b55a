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

// A failure of the cluster or the cloud provider. A command that meets one exits with status 3.
class RemoteError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The TLS, proxy and compression settings for reaching a server. Certificates and keys are PEM text.
struct Route {
  std::string authority;    // the CA bundle; empty for the system's trust store
  std::string certificate;  // the client certificate
  std::string key;
  std::string server_name;  // the name to expect in the server's certificate, if not the URL's host
  bool insecure = false;    // skips verification of the server's certificate
  std::string proxy;        // empty to use the environment's proxy
  bool direct = false;      // ignores the environment's proxy
  bool compressed = true;
};

// One HTTP request, with the settings of its connection.
struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::string body;
  Route route;
  Duration timeout = std::chrono::seconds(70);
  // For AWS Signature Version 4, the scope is "aws:amz:REGION:SERVICE" and the next two fields are the access
  // key. With an empty scope the request is not signed.
  std::string signing_scope;
  std::string signing_key_id;
  std::string signing_secret;
  // If set, this receives the body of a 200 response in chunks as it arrives, and the response's `body` stays
  // empty.
  std::function<void(std::string_view)> on_body;
};

// A server's response, or the reason why none arrived.
struct HttpResponse {
  int status = 0;  // 0 if no complete response arrived
  std::string body;
  std::string failure;                // the error message if the status is 0
  bool failure_is_transient = false;  // whether a retry may help; false for a bad certificate, for example
  Duration retry_after{};             // the Retry-After header, capped at 60 s

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
};

// A thread-safe HTTP client on libcurl, which keeps connections open between requests. The client follows no
// redirects.
class HttpClient {
 public:
  HttpClient();
  ~HttpClient();

  // Blocks until the response is complete. A network failure, a timeout or a stop request gives status 0.
  // Rethrows an exception from `on_body`, and throws RemoteError if a buffered body exceeds 1 GiB.
  HttpResponse send(const HttpRequest& request, const std::stop_token& stop = {});

 private:
  class Connection;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

std::string url_escaped(const std::string& text);
// Returns the URL without its user name and password. The result is empty if the URL is not HTTP or HTTPS.
std::string printable_url(const std::string& url);
std::string host_of(const std::string& url);
bool is_loopback(const std::string& host);

}  // namespace kubestow::kube
