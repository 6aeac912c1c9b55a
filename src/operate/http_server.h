#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace kubestow::operate {

// The response that a handler gives to an HTTP request.
struct HttpAnswer {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
};

// The address, TLS files and routes of an HttpServer.
struct ServerSettings {
  std::string address;  // HOST:PORT, or :PORT for every address
  // Without a certificate file, the server speaks plain HTTP. If the files change, the next connection uses
  // the new pair.
  std::string certificate_file;
  std::string key_file;
  // The handlers of GET and POST requests, by path. Several threads may call them at once.
  std::map<std::string, std::function<HttpAnswer()>> gets;
  std::map<std::string, std::function<HttpAnswer(std::string body)>> posts;
};

// An HTTP or HTTPS server that serves on its own threads from its construction until its destruction.
class HttpServer {
 public:
  // The limit on a request body. A Kubernetes object may have 3 MiB, and an AdmissionReview holds two.
  static constexpr std::size_t kLargestBody = 8 << 20;

  // Throws InputError if the address cannot be listened on, or the certificate cannot be used.
  explicit HttpServer(const ServerSettings& settings);
  ~HttpServer();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kubestow::operate
