#pragma once

#include <memory>
#include <vector>

#include "simulate/arguments.h"
#include "simulate/effort.h"
#include "simulate/sampler.h"

namespace kubestow::simulate {

struct Answer {
  Question question;
  Holds holds = Holds::unknown;
  std::string basis;
  std::shared_ptr<const Run> bad_run;
  bool is_shortest = false;
  std::optional<std::vector<Census>> ends;
};

// The runs are moves of the stage's cast, which also has the teams that turned out to be preempted.
struct Inquiry {
  std::unique_ptr<Stage> stage;
  std::vector<Answer> answers;  // one for each question
};

// Tries the cheapest means first: arguments, a few samples, relaxed searches, more samples, the exact search.
Inquiry inquire(const World& world, Situation situation, const std::vector<Question>& questions,
                const Effort& effort);

}  // namespace kubestow::simulate
