#pragma once

#include <mutex>

#include "kube/kubeconfig.h"

namespace kubestow::kube {

// A user's current token or client certificate, renewed from files or an exec plugin when it expires. The
// class is thread-safe. The ClusterAccess must outlive it.
class Credentials {
 public:
  explicit Credentials(const ClusterAccess& access) : access_(access), route_(access.route) {}

  // Sets the request's route, and adds the authorisation and impersonation headers. Expired credentials are
  // renewed first. Throws RemoteError if they cannot be obtained.
  void sign(HttpRequest& request, const std::stop_token& stop);
  // Marks the credentials as expired, so that sign() renews them. Call this after a 401.
  void expire();

 private:
  void renew(const std::stop_token& stop);
  void read_files();
  void ask_plugin(const CredentialPlugin& plugin, const std::stop_token& stop);

  const ClusterAccess& access_;
  std::mutex mutex_;
  Route route_;
  std::string authorization_;
  std::chrono::system_clock::time_point expires_;
  // The exec plugin's last error. A plugin may open a browser, so all threads share one failure, and the
  // plugin is not run again before `next_run_`.
  std::string failure_;
  Clock::time_point next_run_;
  Backoff backoff_{std::chrono::seconds(2), std::chrono::minutes(1)};
};

}  // namespace kubestow::kube
