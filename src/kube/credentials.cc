#include "kube/credentials.h"

#include <absl/strings/ascii.h>

#include "manifest/fields.h"
#include "manifest/files.h"
#include "manifest/json_reader.h"

namespace kubestow::kube {

void Credentials::sign(HttpRequest& request, const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  if (std::chrono::system_clock::now() >= expires_) renew(stop);
  if (!failure_.empty()) throw RemoteError(failure_);
  request.route = route_;
  if (!authorization_.empty()) request.headers.push_back("Authorization: " + authorization_);
  request.headers.insert(request.headers.end(), access_.impersonation.begin(), access_.impersonation.end());
}

void Credentials::expire() {
  const std::lock_guard lock(mutex_);
  expires_ = {};
}

void Credentials::renew(const std::stop_token& stop) {
  if (!access_.plugin) return read_files();
  if (Clock::now() < next_run_) return;
  try {
    ask_plugin(*access_.plugin, stop);
    failure_.clear();
    backoff_.reset();
  } catch (const RemoteError& error) {
    if (stop.stop_requested()) throw;
    failure_ = error.what();
  }
  next_run_ = Clock::now() + backoff_.next();
}

void Credentials::read_files() {
  if (authorization_.empty()) authorization_ = access_.authorization;
  try {
    if (!access_.token_file.empty())
      authorization_ =
          "Bearer " + std::string(absl::StripAsciiWhitespace(manifest::read_file(access_.token_file)));
    if (!access_.certificate_file.empty()) route_.certificate = manifest::read_file(access_.certificate_file);
    if (!access_.key_file.empty()) route_.key = manifest::read_file(access_.key_file);
  } catch (const InputError& error) {
    // A file may be missing for a moment while it is rotated, so the previous credential stays in use.
    if (authorization_.empty() && route_.key.empty()) throw RemoteError(error.what());
  }
  expires_ = std::chrono::system_clock::now() + std::chrono::minutes(1);
}

void Credentials::ask_plugin(const CredentialPlugin& plugin, const std::stop_token& stop) {
  std::string output;
  try {
    output = output_of(plugin.program, stop);
  } catch (const RemoteError& error) {
    const std::string cause = error.what();
    const bool hint_applies =
        dynamic_cast<const CannotRun*>(&error) != nullptr && !plugin.install_hint.empty();
    throw RemoteError("the credential plugin failed: " + cause +
                      (hint_applies ? ". " + plugin.install_hint : ""));
  }
  bool usable = false;
  try {
    manifest::read_json(output, nullptr, [&](manifest::Value credential) {
      const manifest::Value status = credential["status"];
      authorization_ = status["token"].text().empty() ? "" : "Bearer " + status["token"].string();
      route_.certificate = status["clientCertificateData"].string();
      route_.key = status["clientKeyData"].string();
      const std::optional<std::int64_t> end = manifest::read_time(status["expirationTimestamp"]);
      // The credential is renewed 10 s early, so that it does not expire while a request is in flight. The
      // cap of one day keeps the time within what the clock can represent.
      const std::time_t now = std::time(nullptr);
      expires_ = std::chrono::system_clock::from_time_t(
          std::clamp<std::time_t>(end.value_or(now + 86'400) - 10, now + 1, now + 86'400));
      usable = credential["apiVersion"].text() == plugin.api_version &&
               (!authorization_.empty() || !route_.key.empty());
    });
  } catch (const InputError&) {  // The error is dropped, since its message could quote the secret.
    usable = false;
  }
  if (usable) return;
  expires_ = {};
  throw RemoteError("the credential plugin " + plugin.program.arguments.front() +
                    " printed no ExecCredential of " + plugin.api_version + " with a token or a certificate");
}

}  // namespace kubestow::kube
