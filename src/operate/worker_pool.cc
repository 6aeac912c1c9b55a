#include "operate/worker_pool.h"

#include "operate/log.h"

namespace kubestow::operate {

WorkerPool::WorkerPool(int threads) {
  while (std::ssize(threads_) < threads)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

WorkerPool::~WorkerPool() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void WorkerPool::add(Job job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  added_.notify_one();
}

std::size_t WorkerPool::backlog() const {
  const std::lock_guard lock(mutex_);
  return jobs_.size();
}

void WorkerPool::wait(Duration at_most) const {
  const Clock::time_point deadline = Clock::now() + at_most;
  while (backlog() > 0 && Clock::now() < deadline) kube::sleep_for(Duration(10), {});
}

void WorkerPool::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (added_.wait(lock, stop, [this] { return !jobs_.empty(); }) && !stop.stop_requested()) {
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    try {
      job(stop);
    } catch (const std::exception& error) {
      log_warning("a request failed", {{"cause", error.what()}});
    }
    lock.lock();
  }
}

}  // namespace kubestow::operate
