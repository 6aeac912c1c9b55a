#pragma once

#include "capacity/estimates.h"
#include "capacity/replay.h"

namespace kubestow::capacity {

// The result of search_node_counts().
struct SearchResult {
  Replayed best;
  // How many more pods would stay pending if they were scheduled in the input's order. If this is not zero,
  // the replayer's queue has been reordered to put the largest pods first.
  int stranded_in_input_order = 0;
};

// How hard search_node_counts() tries.
struct SearchEffort {
  int divisor = 1;             // divides the work that is allowed after the first greedy solution
  bool minimises_cost = true;  // if not, the search ends with the first nodes that leave no pod out
  // The estimates for the shortlist of the replayer's queue, if the caller has them already.
  Estimates* estimates = nullptr;
};

// Returns the new nodes with the best Objective that a heuristic search finds within a fixed amount of work.
// The search may reorder the replayer's queue, and always puts the largest pods first for Placer::packer.
// docs/node-groups.md describes the method.
SearchResult search_node_counts(Replayer& replayer, const SearchEffort& effort = {});

}  // namespace kubestow::capacity
