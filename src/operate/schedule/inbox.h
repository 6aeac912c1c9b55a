#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "kube/waiting.h"

namespace kubestow::operate {

// A thread-safe queue of tasks that other threads post, and that the scheduling loop runs on its own thread.
class Inbox {
 public:
  void post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }
  // Blocks until there is a task, the time is up, or a stop is requested.
  void wait(Duration at_most, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, stop, at_most, [this] { return !tasks_.empty(); });
  }
  std::vector<std::function<void()>> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(tasks_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::vector<std::function<void()>> tasks_;
};

}  // namespace kubestow::operate
