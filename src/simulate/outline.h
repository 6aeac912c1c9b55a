#pragma once

#include <optional>
#include <vector>

#include "simulate/crowd.h"
#include "simulate/stage.h"

namespace kubestow::simulate {

// What all runs of a situation have in common, as long as nothing is preempted: the pods that stay where
// they are, and the number that may be anywhere. It shows that state, and needs it to remain shown.
class Outline {
 public:
  explicit Outline(Stage& stage);

  [[nodiscard]] const State& state() const { return state_; }
  // How many of the part's pods may end on a node that is not known.
  [[nodiscard]] int movers(std::size_t part) const { return movers_[part]; }

  // No run ends with a pod of the part pending.
  bool always_lands(std::size_t part);
  // No run places all the pods that the part needs after the event.
  bool never_lands(std::size_t part);
  // The highest priority among the pods that move, unless it is certain that none of them preempts.
  std::optional<std::int32_t> threat();
  // Whether the watch counts a pod of this part, or a pod below this priority.
  [[nodiscard]] bool counts_part(const schedule::Watch& watch, std::size_t part) const;
  [[nodiscard]] bool counts_below(const schedule::Watch& watch, std::int32_t priority) const;

 private:
  enum class Moment : std::uint8_t { end, any };
  struct Attempt;

  void set_crowd(std::size_t part, Moment moment);
  [[nodiscard]] int blockers(const schedule::Watch& watch) const;
  [[nodiscard]] std::optional<int> node_blockers(std::size_t role) const;
  bool finds_room(std::size_t role, Moment moment);
  bool gets_new_node(std::size_t role);
  [[nodiscard]] bool has_room(const Attempt& attempt, const schedule::Watch* leader) const;
  [[nodiscard]] bool may_lead(const Attempt& attempt, const schedule::Watch& watch) const;
  [[nodiscard]] std::optional<int> most_placed(std::size_t role);

  Stage& stage_;
  const Cast& cast_;
  State state_;
  std::vector<int> movers_;
  Crowd crowd_;                 // a group for each part
  std::vector<int> lingering_;  // lost pods of each part that are not in the state
};

}  // namespace kubestow::simulate
