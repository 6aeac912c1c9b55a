#pragma once

#include <limits>
#include <vector>

#include "simulate/scenario.h"

namespace kubestow::simulate {

// A bound on the victims of preemption in all runs of a scenario. A pod that the bound does not rule out is
// called exposed. The default value says that nothing is preempted.
struct Exposure {
  static constexpr std::int32_t kNoPriority = std::numeric_limits<std::int32_t>::min();

  // For each node of the baseline, a priority that every victim there is below. Empty if nothing is
  // preempted.
  IdVector<NodeId, std::int32_t> ceilings;
  std::int32_t highest = kNoPriority;  // the same for any node, which includes those that are added
  bool before_disruption = false;      // whether a pod may be preempted before the disruption begins
  // By ReplicaGroup::index, the groups that are never victims, since their budget is always used up and every
  // preemptor can do without breaking a budget. It may be empty.
  std::vector<bool> spared;

  [[nodiscard]] bool any() const { return !ceilings.empty(); }
  // Whether the pod may be a victim while it is on this node. `group` is null for a static pod.
  [[nodiscard]] bool exposes(const ReplicaGroup* group, const Pod& pod, NodeId node) const;
  // Whether one of the group's pods in the input is exposed.
  [[nodiscard]] bool exposes(const Baseline& baseline, const ReplicaGroup& group) const;

  bool operator==(const Exposure&) const = default;
};

// Which groups with_victims() adds to a scenario.
enum class AddedVictims : std::uint8_t { none, without_daemons, all };

// Returns the scenario with ParticipantSpec::may_be_preempted set wherever it may be true, and with further
// participants for the exposed groups. The first participants keep their places.
Scenario with_victims(const Baseline& baseline, Scenario scenario, const Exposure& exposure,
                      AddedVictims added);

// Returns the groups that Exposure::spared would have in this scenario, or an empty list if there is none.
std::vector<bool> groups_with_closed_budgets(const Baseline& baseline, const Scenario& scenario);

}  // namespace kubestow::simulate
