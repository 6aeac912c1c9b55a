#pragma once

#include <chrono>
#include <stop_token>

namespace kubestow {
using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;
}  // namespace kubestow

namespace kubestow::kube {

// Sleeps until the time has passed or a stop is requested. Returns false if a stop was requested.
bool sleep_for(Duration time, const std::stop_token& stop);

// Exponential back-off. Each pause doubles up to `longest`, and gets up to 25% of jitter on top so that
// replicas do not retry in step.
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
