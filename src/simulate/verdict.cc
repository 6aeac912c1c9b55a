#include "simulate/verdict.h"

#include <array>

namespace kubestow::simulate {

std::string_view name_of(Property property) {
  constexpr std::array<std::string_view, 5> kNames = {"completes", "keeps-spread", "survives", "recovers",
                                                      "stays-up"};
  return kNames[static_cast<std::size_t>(property)];
}

std::string_view name_of(Size size) {
  return std::array{"current", "min", "max", "asked"}.at(static_cast<std::size_t>(size));
}

std::string_view name_of(TraceAction action) {
  constexpr std::array<std::string_view, 12> kNames = {"begin",    "rollout", "lose",    "cordon",
                                                       "uncordon", "place",   "preempt", "evict",
                                                       "delete",   "grow",    "stall",   "end"};
  return kNames[static_cast<std::size_t>(action)];
}

std::string_view name_of(Holds holds) {
  constexpr std::array<std::string_view, 4> kNames = {"always", "unknown", "sometimes", "never"};
  return kNames[static_cast<std::size_t>(holds)];
}

}  // namespace kubestow::simulate
