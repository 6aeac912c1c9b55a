#pragma once

#include <mutex>
#include <optional>

#include "simulate/search.h"
#include "simulate/static_proofs.h"

namespace kubestow::simulate {

// Searches smaller situations whose runs include all the real ones: only the teams that the question's team
// can see play, the others are load that may be anywhere, and scores are blurred or ignored. A relaxed search
// proves `always` or `never`, and cannot show that anything can happen. Needs a situation without preemption.
class RelaxedSearch {
 public:
  RelaxedSearch(StateLoader& full, const StaticBounds& bounds, StepLimit step_limit)
      : full_(full), bounds_(bounds), step_limit_(step_limit) {}

  // `known` has the outcomes of real runs. Changes what the whole stage shows. Threads may call it at once.
  std::optional<Proof> prove(const Outcomes& known);
  // Among them are all the real ones.
  std::optional<std::set<PodCounts>> ends(const Question& question);

 private:
  struct Attempt;
  struct DependencyCone;

  void extend(DependencyCone& cone, std::size_t slot_class, const Question& question, bool scores);
  DependencyCone cone_of(const Question& question, bool scores);
  [[nodiscard]] bool share_state(std::size_t slot_class, std::size_t other_slot_class) const;
  [[nodiscard]] std::vector<PodPtr> excluded_pods(const DependencyCone& cone) const;
  std::optional<SearchResult> attempt(const DependencyCone& cone, const Attempt& how, Outcomes& outcomes);

  StateLoader& full_;
  std::mutex full_mutex_;
  const StaticBounds& bounds_;
  StepLimit step_limit_;  // for each attempt
};

}  // namespace kubestow::simulate
