#pragma once

#include "capacity/replay.h"

namespace kubestow::capacity {

// The result of search_node_counts().
struct SearchResult {
  Replayed best;
  // How many more pods would stay pending if they were scheduled in the input's order. If this is not zero,
  // the replayer's queue has been reordered to put the largest pods first.
  int stranded_in_input_order = 0;
};

// Returns the new nodes with the best Objective that a heuristic search finds within a fixed amount of work.
// `effort_divisor` divides the work that is allowed after the first greedy solution. The search may reorder
// the replayer's queue, and always puts the largest pods first for Placer::packer. docs/node-groups.md
// describes the method.
SearchResult search_node_counts(Replayer& replayer, int effort_divisor = 1);

}  // namespace kubestow::capacity
