#pragma once

#include <optional>
#include <string>

#include "simulate/properties.h"
#include "simulate/static_bounds.h"

namespace kubestow::simulate {

struct Proof {
  Holds holds{};
  std::string basis;
};

// Settles a question without a search, where a short argument does. `threat` is Outline::threat().
std::optional<Proof> prove_statically(StateLoader& loader, StaticBounds& bounds,
                                      std::optional<std::int32_t> max_preemptor_priority,
                                      const Question& question);

// Its strategy leaves some of its old pods in place.
bool is_held_by_strategy(const StateLayout& layout, const Participant& participant);

}  // namespace kubestow::simulate
