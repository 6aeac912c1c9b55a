#pragma once

#include <optional>
#include <vector>

#include "simulate/state_loader.h"
#include "simulate/unplaced_load.h"

namespace kubestow::simulate {

// What all runs of a situation have in common, as long as nothing is preempted: the pods that stay where
// they are, and the number that may be anywhere. It shows that state, and needs it to remain shown.
class StaticBounds {
 public:
  explicit StaticBounds(StateLoader& loader);

  [[nodiscard]] const State& state() const { return state_; }
  // How many of the part's pods may end on a node that is not known.
  [[nodiscard]] int moving_pods(std::size_t participant) const { return moving_pods_[participant]; }

  // No run ends with a pod of the part pending.
  bool always_schedules(std::size_t participant);
  // No run places all the pods that the part needs after the event.
  bool never_schedules(std::size_t participant);
  // The highest priority among the pods that move, unless it is certain that none of them preempts.
  std::optional<std::int32_t> max_preemptor_priority();
  // Whether the watch counts a pod of this part, or a pod below this priority.
  [[nodiscard]] bool counts_participant(const schedule::DomainRule& domain_rule,
                                        std::size_t participant) const;
  [[nodiscard]] bool counts_below(const schedule::DomainRule& domain_rule, std::int32_t priority) const;

 private:
  enum class Moment : std::uint8_t { end, any };
  struct FitQuery;

  void set_unplaced_load(std::size_t participant, Moment moment);
  [[nodiscard]] int counted_moving_pods(const schedule::DomainRule& domain_rule) const;
  [[nodiscard]] std::optional<int> conflicting_pods(std::size_t slot_class) const;
  bool finds_room(std::size_t slot_class, Moment moment);
  bool gets_new_node(std::size_t slot_class);
  [[nodiscard]] bool has_room(const FitQuery& query, const schedule::DomainRule* split_by) const;
  [[nodiscard]] bool can_split_by(const FitQuery& query, const schedule::DomainRule& domain_rule) const;
  [[nodiscard]] std::optional<int> most_placed(std::size_t slot_class);

  StateLoader& loader_;
  const StateLayout& layout_;
  State state_;
  std::vector<int> moving_pods_;
  UnplacedLoad unplaced_;       // a group for each part
  std::vector<int> lost_pods_;  // lost pods of each part that are not in the state
};

}  // namespace kubestow::simulate
