#pragma once

#include <optional>
#include <string>

#include "simulate/goals.h"
#include "simulate/outline.h"

namespace kubestow::simulate {

struct Proof {
  Holds holds{};
  std::string basis;
};

// Settles a question without a search, where a short argument does. `threat` is Outline::threat().
std::optional<Proof> argue(Stage& stage, Outline& outline, std::optional<std::int32_t> threat,
                           const Question& question);

// Its strategy leaves some of its old pods in place.
bool is_held_by_author(const Cast& cast, const Part& part);

}  // namespace kubestow::simulate
