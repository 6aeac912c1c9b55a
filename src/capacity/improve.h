#pragma once

#include "capacity/estimates.h"
#include "capacity/moves.h"
#include "capacity/replay.h"

namespace kubestow::capacity {

// Local search over purchases. Each change is judged by a replay, so every result is as sound as its
// start. It stops when the replayer's work reaches the limit.
class Improver {
 public:
  Improver(Replayer& replayer, Estimates& estimates);

  // Removes nodes that received no pod. This is never skipped for lack of time.
  void drop_idle_nodes(Replayed& best);
  void drop_nodes(Replayed& best, std::int64_t work_limit);
  // Also swaps a few nodes for a few others, and adds nodes that help only through a different placement.
  void exchange_nodes(Replayed& best, std::int64_t work_limit);

 private:
  [[nodiscard]] std::vector<Exchange> exchanges(const Replayed& best, std::size_t removed, std::size_t added);
  [[nodiscard]] std::vector<OfferingId> dearest_first(const NodeCounts& node_counts) const;
  // Empty if arithmetic shows that the move cannot help.
  [[nodiscard]] std::optional<NodeCounts> after(const Exchange& move, int times, const Replayed& best) const;
  // Buys all the nodes of one zone afresh, then of two, then of all. True at the first improvement.
  bool rebuy_zones(Replayed& best, std::int64_t work_limit);
  bool repeat_while_better(const Exchange& move, Replayed& best, std::int64_t work_limit);

  Replayer& replayer_;
  const Catalog& catalog_;
  Estimates& estimates_;
  std::vector<OfferingId> useful_;  // offers that could hold some pending pod
  // What the pending pods need beyond what the existing nodes have free or could free.
  IdVector<ResourceId, double> shortfall_;
  absl::flat_hash_map<std::vector<int>, Objective> tried_;
};

}  // namespace kubestow::capacity
