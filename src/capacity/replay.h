#pragma once

#include <absl/container/flat_hash_map.h>

#include <compare>
#include <vector>

#include "capacity/growth.h"
#include "schedule/queue.h"

namespace kubestow {

// How good a purchase turns out. Less is better, and earlier fields decide.
struct Merit {
  int pods_left_out = 0;  // pending, or preempted for good
  int daemons_left_out = 0;
  Cost cost = 0;
  std::int64_t crowding = 0;  // the sum of each workload's squared count in each zone
  int nodes = 0;

  auto operator<=>(const Merit&) const = default;
};

struct Replayed {
  Purchase purchase;
  Merit merit;
  Purchase idle;  // nodes that got nothing but daemons
};

// Judges a purchase by what the scheduler does with the pending pods once all its nodes are there.
class Replayer {
 public:
  Replayer(Scheduler& scheduler, const Catalog& catalog, std::vector<PodId> queue);

  // Leaves the cluster as it was.
  Replayed replay(const Purchase& purchase);
  // Schedules the queue on the grown cluster. The outcome includes the new nodes' daemon pods.
  QueueOutcome run_on(const Growth& growth, Preempt preempt);

  [[nodiscard]] const std::vector<PodId>& queue() const { return queue_; }
  void reorder(std::vector<PodId> queue) { queue_ = std::move(queue); }
  // Grows with the time spent, but is the same on every machine. Searches are bounded by it.
  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  using WorkloadZone = std::pair<int, int>;

  int zone_number(NodeId node);
  std::int64_t crowding(const QueueOutcome& outcome);

  Scheduler& scheduler_;
  Cluster& cluster_;
  const Catalog& catalog_;
  std::vector<PodId> queue_;
  absl::flat_hash_map<ShapeId, int> workload_of_;
  absl::flat_hash_map<std::string, int> zone_numbers_;
  absl::flat_hash_map<WorkloadZone, int> running_;
  std::int64_t work_ = 0;
};

}  // namespace kubestow
