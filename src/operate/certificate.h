#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <mutex>
#include <string>

namespace kubestow::operate {

// A server's certificate and key, as their files last held a matching pair. Any thread may use it.
class ServingCertificate {
 public:
  // Throws InputError.
  ServingCertificate(std::string certificate_file, std::string key_file);

  bool present_on(SSL* connection);

 private:
  void reload();

  std::string certificate_file_;
  std::string key_file_;
  std::mutex mutex_;
  std::size_t hash_of_files_ = 0;
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> holder_{nullptr, SSL_CTX_free};
};

}  // namespace kubestow::operate
