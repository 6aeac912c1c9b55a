#include "kube/waiting.h"

#include <condition_variable>
#include <mutex>
#include <random>
#include <utility>

namespace kubestow::kube {

bool sleep_for(Duration time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

Duration Backoff::next() {
  const Duration pause = std::exchange(next_, std::min(2 * next_, longest_));
  std::random_device chance;
  return pause + Duration(std::uniform_int_distribution<Duration::rep>(0, pause.count() / 4)(chance));
}

}  // namespace kubestow::kube
