#include "operate/certificate.h"

#include <openssl/err.h>

#include "manifest/files.h"
#include "model/source.h"
#include "operate/log.h"

namespace kubestow::operate {

ServingCertificate::ServingCertificate(std::string certificate_file, std::string key_file)
    : certificate_file_(std::move(certificate_file)), key_file_(std::move(key_file)) {
  reload();
}

void ServingCertificate::reload() {
  const std::size_t hash =
      std::hash<std::string>()(manifest::read_file(certificate_file_) + manifest::read_file(key_file_));
  if (std::exchange(hash_of_files_, hash) == hash) return;
  decltype(holder_) loaded(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  // Without this, OpenSSL would ask the terminal for an encrypted key's password.
  SSL_CTX_set_default_passwd_cb(loaded.get(), [](char*, int, int, void*) { return 0; });
  const bool usable = SSL_CTX_use_certificate_chain_file(loaded.get(), certificate_file_.c_str()) == 1 &&
                      SSL_CTX_use_PrivateKey_file(loaded.get(), key_file_.c_str(), SSL_FILETYPE_PEM) == 1 &&
                      SSL_CTX_check_private_key(loaded.get()) == 1;
  ERR_clear_error();
  if (!usable)
    throw InputError(certificate_file_ + " and " + key_file_ + " are not a PEM certificate and its key");
  if (holder_) log_info("a new certificate is in use", {{"file", certificate_file_}});
  holder_ = std::move(loaded);
}

bool ServingCertificate::present_on(SSL* connection) {
  const std::lock_guard lock(mutex_);
  try {
    reload();
  } catch (const InputError& error) {
    log_warning("the earlier certificate stays in use", {{"cause", error.what()}});
  }
  STACK_OF(X509)* chain = nullptr;
  SSL_CTX_get0_chain_certs(holder_.get(), static_cast<void*>(&chain));
  return SSL_use_cert_and_key(connection, SSL_CTX_get0_certificate(holder_.get()),
                              SSL_CTX_get0_privatekey(holder_.get()), chain, 1) == 1;
}

}  // namespace kubestow::operate
