#pragma once

#include <mutex>
#include <optional>

#include "simulate/arguments.h"
#include "simulate/search.h"

namespace kubestow::simulate {

// Searches smaller situations whose runs include all the real ones: only the teams that the question's team
// can see play, the others are load that may be anywhere, and scores are blurred or ignored. A relaxed search
// proves `always` or `never`, and cannot show that anything can happen. Needs a situation without preemption.
class Relaxation {
 public:
  Relaxation(Stage& whole, const Outline& outline, Budget budget)
      : whole_(whole), outline_(outline), budget_(budget) {}

  // `known` has the outcomes of real runs. Changes what the whole stage shows. Threads may call it at once.
  std::optional<Proof> prove(const Sighting& known);
  // Among them are all the real ones.
  std::optional<std::set<Census>> ends(const Question& question);

 private:
  struct Attempt;
  struct Circle;

  void widen(Circle& circle, std::size_t role, const Question& question, bool scores);
  Circle circle_of(const Question& question, bool scores);
  [[nodiscard]] bool are_tied(std::size_t role, std::size_t other_role) const;
  [[nodiscard]] std::vector<PodPtr> offstage(const Circle& circle) const;
  std::optional<Coverage> attempt(const Circle& circle, const Attempt& how, Sighting& sighting);

  Stage& whole_;
  std::mutex whole_in_use_;
  const Outline& outline_;
  Budget budget_;  // for each attempt
};

}  // namespace kubestow::simulate
