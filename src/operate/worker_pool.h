#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "kube/waiting.h"

namespace kubestow::operate {

// Threads for requests, which mostly wait. At its death it finishes the jobs that have begun, and drops the
// rest.
class WorkerPool {
 public:
  using Job = std::function<void(const std::stop_token&)>;

  explicit WorkerPool(int threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  void add(Job job);
  [[nodiscard]] std::size_t backlog() const;
  // Until every job has begun.
  void wait(Duration at_most) const;

 private:
  void work(const std::stop_token& stop);

  mutable std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Job> jobs_;
  std::vector<std::jthread> threads_;
};

}  // namespace kubestow::operate
