#pragma once

#include <vector>

#include "capacity/objective.h"

namespace kubestow::capacity {

// Who picks each pod's node.
enum class Placer : bool { scheduler, packer };

struct Replayed {
  NodeCounts node_counts;
  Objective objective;
  NodeCounts idle;  // nodes that got nothing but daemons
};

// Judges a purchase by what becomes of the pending pods once all its nodes are there.
class Replayer {
 public:
  Replayer(const ClusterFork& base, std::vector<PodId> queue, Placer placer);

  // Leaves the cluster as it was. The loss is the worst over all variants, but those are skipped
  // once the purchase is seen to lose against `rival`.
  Replayed replay(const NodeCounts& node_counts, const Objective* rival = nullptr);
  Outcome run_on(ClusterFork& fork, schedule::Preempt preempt, int variant = 0);

  // The real scheduler breaks ties at random, so a small queue is replayed with several seeds.
  [[nodiscard]] int variants() const;
  [[nodiscard]] Placer placer() const { return placer_; }
  [[nodiscard]] const ClusterFork& base() const { return base_; }
  [[nodiscard]] const std::vector<PodId>& queue() const { return queue_; }
  void reorder(std::vector<PodId> queue) { queue_ = std::move(queue); }

  // Grows with the time spent, about one a microsecond, but is the same on every machine.
  [[nodiscard]] std::int64_t work() const { return work_; }
  void add_work(std::int64_t work) { work_ += work; }

 private:
  const ClusterFork& base_;
  std::vector<PodId> queue_;
  Placer placer_;
  Evaluator evaluator_;
  std::int64_t work_ = 0;
};

}  // namespace kubestow::capacity
