#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <mutex>
#include <string>

namespace kubestow::operate {

// The TLS certificate and key of a server. The files are read again for each connection, and the last
// matching pair that they held is used. The class is thread-safe.
class ServingCertificate {
 public:
  // Throws InputError unless the files hold a PEM certificate and its key.
  ServingCertificate(std::string certificate_file, std::string key_file);

  // Installs the current pair on a connection during its handshake. Returns false if OpenSSL refuses the
  // pair.
  bool present_on(SSL* connection);

 private:
  // Loads the files if their content has changed. Throws InputError, and then keeps the earlier pair.
  void reload();

  std::string certificate_file_;
  std::string key_file_;
  std::mutex mutex_;
  std::size_t hash_of_files_ = 0;
  // This context only stores the pair. No connection is made from it.
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> holder_{nullptr, SSL_CTX_free};
};

}  // namespace kubestow::operate
