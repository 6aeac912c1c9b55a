#pragma once

#include <cstdint>

namespace kubestow::simulate {

inline constexpr std::int64_t kDefaultBudget = 400'000;

// How much work a verification may do, and which optional results it produces.
struct Effort {
  // The steps (see StepLimit) that the exact search may take. The other methods get fixed fractions of this
  // number.
  std::int64_t budget = kDefaultBudget;
  std::uint64_t seed = 0;   // varies the sampled runs
  bool lists_ends = false;  // fills Verdict::ends
  // Whether the exact search looks for a shortest bad run when a sample has already supplied a bad run.
  bool shortens_traces = true;
  bool follows_runs = true;   // if not, only the proofs that need no real run are tried
  bool gives_odds = true;     // fills Verdict::runs, and searches for Verdict::ready_left
  bool locates_pods = false;  // fills TraceStep::changes
};

}  // namespace kubestow::simulate
