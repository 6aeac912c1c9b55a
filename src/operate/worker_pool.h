#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "kube/waiting.h"

namespace kubestow::operate {

// A fixed pool of threads for API requests, which spend most of their time waiting. The destructor asks the
// running jobs to stop, waits for them, and drops the jobs that have not begun.
class WorkerPool {
 public:
  using Job = std::function<void(const std::stop_token&)>;

  explicit WorkerPool(int threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Queues a job. An exception that escapes from the job is logged.
  void add(Job job);
  // The number of jobs that have not begun.
  [[nodiscard]] std::size_t backlog() const;
  // Waits until every job has begun, but not until they have finished.
  void wait(Duration at_most) const;

 private:
  void work(const std::stop_token& stop);

  mutable std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Job> jobs_;
  std::vector<std::jthread> threads_;
};

}  // namespace kubestow::operate
