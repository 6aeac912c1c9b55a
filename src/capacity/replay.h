#pragma once

#include <vector>

#include "capacity/objective.h"

namespace kubestow::capacity {

// What picks each pod's node: the model of kube-scheduler, or the bin packer of --pack.
enum class Placer : bool { scheduler, packer };

// A candidate set of new nodes, with the result of its replay.
struct Replayed {
  NodeCounts node_counts;
  Objective objective;
  NodeCounts idle;  // the new nodes that received only daemon pods
};

// Evaluates candidate sets of new nodes by replay: it adds all the nodes, places the queue of pending pods,
// and scores the outcome.
class Replayer {
 public:
  Replayer(const ClusterFork& base, std::vector<PodId> queue, Placer placer);

  // Replays the queue with these new nodes, and leaves the cluster as it was. The loss is the worst over all
  // variants, and the rest of the objective comes from variant 0. The remaining variants are skipped once the
  // objective is worse than `rival`, since they could only make it worse still.
  Replayed replay(const NodeCounts& node_counts, const Objective* rival = nullptr);
  // Places the queue once on `fork`, which already has its new nodes, and leaves the pods bound. `variant`
  // selects how the scheduler breaks ties.
  Outcome run_on(ClusterFork& fork, schedule::Preempt preempt, int variant = 0);

  // Returns how many ways of breaking ties a replay tries. The real scheduler breaks ties at random, so a
  // small queue is replayed with several seeds.
  [[nodiscard]] int variants() const;
  [[nodiscard]] Placer placer() const { return placer_; }
  [[nodiscard]] const ClusterFork& base() const { return base_; }
  [[nodiscard]] const std::vector<PodId>& queue() const { return queue_; }
  void reorder(std::vector<PodId> queue) { queue_ = std::move(queue); }

  // Returns a deterministic measure of the effort spent so far. One unit takes about a microsecond, but the
  // count is the same on every machine, so a search that it limits is reproducible.
  [[nodiscard]] std::int64_t work() const { return work_; }
  // Whether a search that may go on until this much work is done must stop.
  [[nodiscard]] bool has_reached(std::int64_t work_limit) const;
  void add_work(std::int64_t work) { work_ += work; }

 private:
  [[nodiscard]] int variants_for_random_ties() const;

  const ClusterFork& base_;
  std::vector<PodId> queue_;
  Placer placer_;
  Evaluator evaluator_;
  std::int64_t work_ = 0;
};

}  // namespace kubestow::capacity
