#pragma once

#include <cstdint>

namespace kubestow::simulate {

inline constexpr std::int64_t kDefaultBudget = 400'000;

struct Effort {
  std::int64_t budget = kDefaultBudget;  // of the exact search; the other methods get parts of it
  std::uint64_t seed = 0;
  bool lists_ends = false;
  bool shortens_traces = true;
  bool locates_pods = false;  // fills TraceStep::changes
};

}  // namespace kubestow::simulate
