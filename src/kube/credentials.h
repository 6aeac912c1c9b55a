#pragma once

#include <mutex>

#include "kube/kubeconfig.h"

namespace kubestow::kube {

// Keeps a user's token or certificate current. Any thread may use it.
class Credentials {
 public:
  explicit Credentials(const ClusterAccess& access) : access_(access), route_(access.route) {}

  // Sets the request's route and headers. Throws RemoteError.
  void sign(HttpRequest& request, const std::stop_token& stop);
  // The server has refused them.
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
  // A plugin may open a browser, so all threads share its failure, and it is not run again at once.
  std::string failure_;
  Clock::time_point next_run_;
  Backoff backoff_{std::chrono::seconds(2), std::chrono::minutes(1)};
};

}  // namespace kubestow::kube
