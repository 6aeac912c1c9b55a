#pragma once

#include <functional>

namespace kubestow::report {

// The time spent in each phase of `kubestow plan`, for --timings.
struct Timings {
  double load_seconds = 0;
  double index_seconds = 0;
  double schedule_seconds = 0;
  double total_seconds = 0;
};

// A report calls this function last, so that the total includes writing the report. If the function is empty,
// the report has no timings.
using ReadTimings = std::function<Timings()>;

}  // namespace kubestow::report
