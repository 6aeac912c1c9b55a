#pragma once

#include "capacity/replay.h"

namespace kubestow::capacity {

struct SearchResult {
  Replayed best;
  // How many more pods would stay pending if they were scheduled in the input's order. If it is not
  // zero, the replayer's queue has been reordered to put the largest pods first.
  int stranded_in_input_order = 0;
};

// The purchase with the best Merit that is found within a fixed amount of work.
// Its work beyond a first good purchase is divided by `haste`.
SearchResult search_node_counts(Replayer& replayer, int effort_divisor = 1);

}  // namespace kubestow::capacity
