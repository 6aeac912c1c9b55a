#pragma once

#include "capacity/replay.h"

namespace kubestow {

struct SearchResult {
  Purchase purchase;
  // How many more pods would stay pending if they were scheduled in the input's order. If it is not
  // zero, the replayer's queue has been reordered to put the largest pods first.
  int stranded_in_input_order = 0;
};

// The best purchase that is found: it leaves out the fewest pods, then costs least, then spreads widest.
SearchResult search_purchase(Scheduler& scheduler, const Catalog& catalog, Replayer& replayer);

}  // namespace kubestow
