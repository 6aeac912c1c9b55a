#pragma once

#include <chrono>
#include <string>

namespace kubestow {

// The flags of `kubestow run`.
struct RunSettings {
  using Seconds = std::chrono::seconds;

  bool schedule = false;
  bool rebalance = false;
  bool webhook = false;
  bool dry_run = false;

  std::string ns = "kube-system";  // of the Leases and the saved state
  std::string name = "kubestow";   // what their names begin with
  bool leader_elect = true;
  Seconds lease_duration{15};
  std::string listen;  // empty: the default, if it is free
  bool debug_state = false;

  int concurrent_binds = 16;
  Seconds volume_timeout{600};

  Seconds rebalance_interval{30};
  Seconds landing_timeout{300};

  std::string webhook_listen = ":8443";
  std::string certificate_file;
  std::string key_file;
};

}  // namespace kubestow
