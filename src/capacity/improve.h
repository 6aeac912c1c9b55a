#pragma once

#include "capacity/estimates.h"
#include "capacity/moves.h"
#include "capacity/replay.h"

namespace kubestow::capacity {

// A local search over NodeCounts. Its moves are heuristic, but each one is checked by a replay, so a result
// never leaves more pods out than its start. The methods update `best` in place, and those with a
// `work_limit` stop when Replayer::work() reaches it.
class Improver {
 public:
  Improver(Replayer& replayer, Estimates& estimates);

  // Removes the nodes that received only daemon pods, unless the loss then grows. No work limit applies.
  void drop_idle_nodes(Replayed& best);
  // Removes nodes, the most expensive first, for as long as the objective improves.
  void drop_nodes(Replayed& best, std::int64_t work_limit);
  // Runs drop_nodes(), and also swaps a few nodes for a few others, and adds nodes that help only by changing
  // where other pods are placed.
  void exchange_nodes(Replayed& best, std::int64_t work_limit);

 private:
  // Lists the moves worth a replay that remove `removed` nodes and add `added` nodes.
  [[nodiscard]] std::vector<Exchange> exchanges(const Replayed& best, std::size_t removed, std::size_t added);
  // Returns the offerings with a count above zero, the most expensive first.
  [[nodiscard]] std::vector<OfferingId> dearest_first(const NodeCounts& node_counts) const;
  // Returns the node counts after making the move `times` times. The result is empty if a count would be
  // negative, if a group would pass its maxSize, or if `best` runs every pod and the new counts have too
  // little of some resource in total to do the same.
  [[nodiscard]] std::optional<NodeCounts> after(const Exchange& move, int times, const Replayed& best) const;
  // Chooses all the new nodes of one zone afresh, then those of two zones, then those of all. Returns true at
  // the first improvement.
  bool rechoose_zones(Replayed& best, std::int64_t work_limit);
  // Makes the move for as long as it improves `best`, and returns whether it did so at least once.
  bool repeat_while_better(const Exchange& move, Replayed& best, std::int64_t work_limit);

  Replayer& replayer_;
  const Catalog& catalog_;
  Estimates& estimates_;
  std::vector<OfferingId> useful_;  // the offerings that could hold some pending pod
  // What the pending pods request beyond what the existing nodes have free, or will have once their
  // terminating pods are gone.
  IdVector<ResourceId, double> shortfall_;
  // The objective of each NodeCounts that has been replayed. A replay that stopped early understates the
  // loss, so an entry can rule a candidate out, but a candidate that looks better is replayed again.
  absl::flat_hash_map<std::vector<int>, Objective> tried_;
};

}  // namespace kubestow::capacity
