#include "simulate/static_analysis.h"

namespace kubestow::simulate {
namespace {

// Raises `exposure` to cover what a pending pod of the class may do within the bounds.
void add_victims_of(std::size_t slot_class, StaticBounds& bounds, Exposure& exposure) {
  const StateLayout& layout = bounds.layout();
  const std::size_t participant = layout.slot_classes[slot_class].participant;
  const std::int32_t priority = layout.pods[layout.slot_classes[slot_class].slots.first]->priority();
  // A steady workload gets a pending pod only from the disruption, or as a victim.
  const bool is_early = !layout.participants[participant].spec.is_steady() || exposure.before_disruption;
  const schedule::NodeSet& nodes =
      is_early ? bounds.loader().cluster().nodes().present() : bounds.admitting_nodes(slot_class);
  const bool adds_nothing =
      exposure.any() && exposure.spared.empty() && is_early == exposure.before_disruption &&
      priority <= exposure.highest && !nodes.find_first([&](NodeId node) {
        return index_of(node) < exposure.ceilings.size() && exposure.ceilings[node] < priority;
      });
  const std::optional<StaticBounds::Victims> victims =
      adds_nothing ? std::nullopt : bounds.victims_of(slot_class);
  if (!victims) return;
  if (!exposure.any()) {
    exposure.ceilings.assign(layout.baseline.node_count(), Exposure::kNoPriority);
    exposure.spared = groups_with_closed_budgets(layout.baseline, layout.scenario);
  }
  nodes.for_each([&](NodeId node) {
    if (index_of(node) < exposure.ceilings.size())
      exposure.ceilings[node] = std::max(exposure.ceilings[node], victims->below);
  });
  exposure.highest = std::max(exposure.highest, victims->below);
  exposure.before_disruption = is_early;
  if (victims->may_break_budgets) exposure.spared.clear();
}

Exposure raised_exposure(StaticBounds& bounds) {
  Exposure exposure = bounds.exposure();
  for (std::size_t participant = 0; participant < bounds.layout().participants.size(); ++participant) {
    if (bounds.moving_pods(participant) == 0) continue;
    for (const std::size_t slot_class : bounds.pending_slot_classes(participant))
      add_victims_of(slot_class, bounds, exposure);
  }
  return exposure;
}

}  // namespace

StaticAnalysis::StaticAnalysis(StateLoader& loader) : bounds_(std::make_unique<StaticBounds>(loader)) {
  const StateLayout& layout = loader.layout();
  for (Exposure raised = raised_exposure(*bounds_); raised != exposure();
       raised = raised_exposure(*bounds_)) {
    Scenario scenario = with_victims(layout.baseline, layout.scenario, raised, AddedVictims::without_daemons);
    bounds_.reset();
    if (!with_victims_ || scenario.participants != with_victims_->layout().scenario.participants) {
      with_victims_.reset();
      with_victims_ = std::make_unique<StateLoader>(layout.baseline, std::move(scenario));
    }
    bounds_ = std::make_unique<StaticBounds>(*with_victims_, std::move(raised));
  }
}

}  // namespace kubestow::simulate
