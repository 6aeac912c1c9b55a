#pragma once

#include <condition_variable>
#include <thread>

#include "kube/api_client.h"

namespace kubestow::kube {

// The Lease object to compete for, this replica's holderIdentity, and the lease duration.
struct LeaseSettings {
  std::string ns;
  std::string name;
  std::string identity;
  std::chrono::seconds duration{15};
};

// Leader election on a coordination.k8s.io Lease. A background thread acquires and renews the Lease from
// construction, and releases it on destruction. Clock skew does not matter, as no other machine's timestamp
// is compared with the local clock: a holder counts as dead once its Lease has been seen unchanged for the
// whole duration.
class Lease {
 public:
  // One unbroken period of leadership. A term ends for good once its deadline has passed, and a later renewal
  // starts a term with a new number.
  struct Term {
    std::uint64_t number = 0;
    Clock::time_point began;
  };

  // `on_failure` is called on the background thread with the message of each failed attempt.
  Lease(ApiClient& client, LeaseSettings settings, std::function<void(const std::string&)> on_failure);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  // Blocks until this replica is the leader, and returns the current term. Returns nullopt on a stop request.
  std::optional<Term> wait_for_term(const std::stop_token& stop);
  // Returns the time until the term's deadline, or zero once the term is over. The deadline is two thirds of
  // the duration after the last renewal, which leaves a third for writes in flight to finish.
  [[nodiscard]] Duration time_left(const Term& term) const;

 private:
  void compete(const std::stop_token& stop);
  void try_to_hold(const std::stop_token& stop);
  void end_term();
  void hand_back();

  ApiClient& client_;
  const LeaseSettings settings_;
  const std::function<void(const std::string&)> on_failure_;
  // The Lease's spec as last seen, and when a read last found it changed. Only the background thread uses
  // these.
  Json seen_;
  Clock::time_point seen_since_;

  mutable std::mutex mutex_;
  std::condition_variable_any renewed_;
  Term term_;
  Clock::time_point deadline_;
  std::jthread thread_;
};

}  // namespace kubestow::kube
