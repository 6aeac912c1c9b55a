#pragma once

#include <chrono>
#include <stop_token>

namespace kubestow {
using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;
}  // namespace kubestow

namespace kubestow::kube {

// False if it was cut short.
bool sleep_for(Duration time, const std::stop_token& stop);

// Pauses that double, each with some jitter so that replicas do not retry in step.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  Duration next();
  void reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

}  // namespace kubestow::kube
