#include "simulate/upgrades/upgrade_bounds.h"

#include <absl/algorithm/container.h>

#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {

UpgradeBounds::UpgradeBounds(const StateLayout& layout, State& state)
    : layout_(layout),
      procedure_(*layout.scenario.procedure),
      may_preempt_on_cordoned_nodes_(
          absl::c_any_of(layout.pods, [](const PodPtr& pod) { return tolerates_cordon(*pod); })) {
  const auto add = [&](capacity::OfferingId offering) {
    state.added.push_back(offering);
    return state.node_phases.add(NodePhase::upgraded);
  };
  if (!procedure_.replaces_nodes()) return;
  layout.scenario.nodes.for_each(
      [&](NodeId node) { old_and_new_.emplace_back(node, add(procedure_.replacements.at(node))); });
  for (const capacity::OfferingId offering : procedure_.sure_surge) surge_.insert(add(offering));
}

std::vector<UpgradeBounds::Stage> UpgradeBounds::stages(
    const schedule::NodeSet& candidates, const UnplacedLoad::Weights& weights, bool only_at_end,
    const std::function<bool(std::uint32_t)>& waits_in_place) const {
  if (procedure_.reimages) return {{candidates, weights, only_at_end ? 0 : procedure_.max_unavailable}};
  Stage at_end{candidates, weights};
  at_end.nodes -= layout_.scenario.nodes;
  Stage meanwhile{at_end.nodes, weights, procedure_.max_unavailable};
  at_end.nodes -= surge_;
  if (only_at_end || procedure_.plans_replacements) return {std::move(at_end)};
  IdVector<NodeId, double> held;
  held.resize(layout_.baseline.node_count());
  for (std::uint32_t slot = 0;
       procedure_.cordons_all && !may_preempt_on_cordoned_nodes_ && slot < layout_.pods.size(); ++slot) {
    const Slot& initial = layout_.initial_state.slots[slot];
    const std::size_t participant = layout_.slot_class(slot).participant;
    if (initial.running() && layout_.scenario.nodes.contains(initial.node) && waits_in_place(slot))
      held[initial.node] += weights.of_entry[participant];
  }
  for (const auto& [old_node, new_node] : old_and_new_) {
    double& weight = meanwhile.weights.to_fill[new_node];
    weight = std::min(weight, procedure_.cordons_all ? held[old_node] : weights.to_fill[old_node]);
    if (!procedure_.cordons_all && !candidates.contains(old_node)) meanwhile.nodes.erase(new_node);
  }
  return {std::move(at_end), std::move(meanwhile)};
}

}  // namespace kubestow::simulate
