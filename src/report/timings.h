#pragma once

#include <functional>

namespace kubestow::report {

struct Timings {
  double load_seconds = 0;
  double index_seconds = 0;
  double schedule_seconds = 0;
  double total_seconds = 0;
};

// A report calls this last, so that the total covers the writing too. Empty: report no timings.
using ReadTimings = std::function<Timings()>;

}  // namespace kubestow::report
