#pragma once

#include <condition_variable>
#include <thread>

#include "kube/api_client.h"

namespace kubestow::kube {

struct LeaseSettings {
  std::string ns;
  std::string name;
  std::string identity;
  std::chrono::seconds duration{15};
};

// Competes for a Lease from its birth, and hands it back at its death. It compares no clock with another
// machine's: a holder counts as dead once its Lease has been seen unchanged for the whole duration.
class Lease {
 public:
  // One unbroken spell of holding it. It ends for good once its deadline has passed.
  struct Term {
    std::uint64_t number = 0;
    Clock::time_point began;
  };

  Lease(ApiClient& client, LeaseSettings settings, std::function<void(const std::string&)> on_failure);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  // Empty if stopped.
  std::optional<Term> wait_for_term(const std::stop_token& stop);
  // Zero once the term is over. The deadline leaves a third of the duration for writes that are on their way.
  [[nodiscard]] Duration time_left(const Term& term) const;

 private:
  void compete(const std::stop_token& stop);
  void try_to_hold(const std::stop_token& stop);
  void end_term();
  void hand_back();

  ApiClient& client_;
  const LeaseSettings settings_;
  const std::function<void(const std::string&)> on_failure_;
  Json seen_;
  Clock::time_point seen_since_;

  mutable std::mutex mutex_;
  std::condition_variable_any renewed_;
  Term term_;
  Clock::time_point deadline_;
  std::jthread thread_;
};

}  // namespace kubestow::kube
