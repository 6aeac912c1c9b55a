#pragma once

#include <memory>
#include <vector>

#include "simulate/effort.h"
#include "simulate/sampler.h"
#include "simulate/static_proofs.h"

namespace kubestow::simulate {

struct Answer {
  Question question;
  Holds holds = Holds::unknown;
  std::string basis;
  std::shared_ptr<const Run> counterexample;
  bool is_shortest = false;
  std::optional<std::vector<PodCounts>> ends;
};

// The runs are moves of the stage's cast, which also has the teams that turned out to be preempted.
struct Verification {
  std::unique_ptr<StateLoader> loader;
  std::vector<Answer> answers;  // one for each question
};

// Tries the cheapest means first: arguments, a few samples, relaxed searches, more samples, the exact search.
Verification verify(const Baseline& baseline, Scenario scenario, const std::vector<Question>& questions,
                    const Effort& effort);

}  // namespace kubestow::simulate
