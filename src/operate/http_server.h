#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace kubestow::operate {

struct HttpAnswer {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
};

struct ServerSettings {
  std::string address;  // HOST:PORT, or :PORT for every address
  // For TLS. A new pair is taken up by the next connection.
  std::string certificate_file;
  std::string key_file;
  std::map<std::string, std::function<HttpAnswer()>> gets;
  std::map<std::string, std::function<HttpAnswer(std::string body)>> posts;
};

// Serves on threads of its own for as long as it lives.
class HttpServer {
 public:
  // An object may have 3 MiB, and a review holds two.
  static constexpr std::size_t kLargestBody = 8 << 20;

  // Throws InputError if it cannot listen, or the certificate cannot be used.
  explicit HttpServer(const ServerSettings& settings);
  ~HttpServer();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kubestow::operate
