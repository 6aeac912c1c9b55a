#include "simulate/upgrades/drift_replacements.h"

#include <absl/algorithm/container.h>

#include <set>

#include "capacity/packer.h"
#include "machines/platforms.h"

namespace kubestow::simulate {
namespace {

// The pod that would take the place of the slot's, or null if none would.
PodPtr replacement_of(const StateLayout& layout, std::uint32_t slot) {
  const Participant& participant = layout.participant(slot);
  if (participant.spec.group->is_daemon()) return nullptr;
  for (const PodIdentity& identity : participant.identities) {
    if (slot >= identity.slots.first && slot < identity.slots.last)
      return identity.replacement ? layout.pods[*identity.replacement] : nullptr;
  }
  return participant.replacements.size() > 0 ? layout.pods[participant.replacements.last - 1] : nullptr;
}

// The pods that Karpenter plans for, each with the slot for which it stands.
using Displaced = std::vector<std::pair<std::uint32_t, PodId>>;

// Adds the pending pods to the trial. If the step is a drain, it also takes away the nodes that are leaving,
// and adds the replacements of their pods.
Displaced displace(StateLoader& loader, const State& state, const Action& step,
                   capacity::ClusterFork& trial) {
  const StateLayout& layout = loader.layout();
  const auto is_leaving = [&](NodeId node) {
    return step.kind == ActionKind::drain_node && node != kNoNode &&
           (node == step.node || state.node_phases[node] == NodePhase::draining_for_good);
  };
  Displaced pods;
  for (std::uint32_t slot = 0; slot < state.slots.size(); ++slot) {
    const Slot& each = state.slots[slot];
    const PodPtr pod = each.phase == Phase::pending              ? layout.pods[slot]
                       : each.running() && is_leaving(each.node) ? replacement_of(layout, slot)
                                                                 : nullptr;
    if (pod) pods.emplace_back(slot, loader.cluster().add_pod(pod));
  }
  loader.cluster().nodes().present().for_each([&](NodeId node) {
    if (is_leaving(node)) trial.remove(node, layout.group_of(node, state));
  });
  return pods;
}

// Returns the offerings that differ from this one in nothing but their place, including itself.
std::vector<capacity::OfferingId> counterparts_of(const capacity::Catalog& catalog, capacity::OfferingId id) {
  const auto kind_of = [](const capacity::Offering& offering) {
    return std::pair(offering.prototype.labels.value_or(label::kInstanceType),
                     machines::capacity_type_of(offering.prototype));
  };
  const capacity::Offering& own = catalog.offerings[id];
  std::vector<capacity::OfferingId> all = {id};
  std::set<std::string_view> zones = {own.zone};
  for (const capacity::OfferingId other : catalog.offering_ids()) {
    const capacity::Offering& offering = catalog.offerings[other];
    if (offering.group == own.group && !zones.contains(offering.zone) && kind_of(offering) == kind_of(own)) {
      zones.insert(offering.zone);
      all.push_back(other);
    }
  }
  return all;
}

std::size_t pods_left_out(StateLoader& loader, const State& state, const Action& step, std::int64_t& steps) {
  capacity::ClusterFork trial = loader.branch();
  capacity::Outcome outcome;
  for (const auto& [slot, pod] : displace(loader, state, step, trial)) outcome.pending.push_back(pod);
  for (const capacity::OfferingId offering : step.offerings) trial.add(offering);
  capacity::pack_pending(trial, outcome);
  steps += static_cast<std::int64_t>(outcome.work);
  return outcome.pending.size();
}

}  // namespace

std::int64_t plan_drift_replacements(StateLoader& loader, const State& state, Action& step) {
  capacity::Estimates& estimates = loader.estimates();
  capacity::ClusterFork trial = loader.branch();
  const Displaced pods = displace(loader, state, step, trial);
  // Of two pods of one size, Karpenter takes the older first. So a replica that waits comes after those that
  // must move.
  const auto workload_of = [&](std::uint32_t slot) { return loader.layout().slot_class(slot).participant; };
  std::set<std::size_t> moving;
  for (const auto& [slot, pod] : pods) {
    if (state.slots[slot].running()) moving.insert(workload_of(slot));
  }
  std::vector<PodId> earlier;
  std::vector<PodId> later;
  for (const auto& [slot, pod] : pods)
    (!state.slots[slot].running() && moving.contains(workload_of(slot)) ? later : earlier).push_back(pod);
  NewNodes nodes = pack_onto_new_nodes(trial, std::move(earlier), estimates);
  if (!later.empty()) {
    const std::int64_t steps = nodes.steps;
    nodes = pack_onto_new_nodes(trial, std::move(later), estimates);
    nodes.steps += steps;
  }
  step.offerings = nodes.offerings;
  for (const auto& [slot, pod] : pods) {
    if (state.slots[slot].node == step.node && loader.scheduler().would_try(pod) &&
        !loader.cluster().state(pod).node)
      step.victims.push_back(slot);
  }
  return nodes.steps;
}

std::optional<std::vector<Action>> in_other_zones(StateLoader& loader, const State& state, const Action& step,
                                                  std::int64_t& steps) {
  constexpr std::size_t kMostChoices = 64;
  std::set<std::vector<capacity::OfferingId>> choices = {{}};
  for (const capacity::OfferingId planned : step.offerings) {
    std::set<std::vector<capacity::OfferingId>> longer;
    for (const capacity::OfferingId offering : counterparts_of(loader.layout().baseline.catalog(), planned)) {
      for (std::vector<capacity::OfferingId> choice : choices) {
        choice.insert(absl::c_upper_bound(choice, offering), offering);
        longer.insert(std::move(choice));
      }
    }
    choices = std::move(longer);
    if (choices.size() > kMostChoices) return std::nullopt;
  }
  choices.erase(step.offerings);
  std::vector<Action> others;
  const std::size_t planned_left_out = choices.empty() ? 0 : pods_left_out(loader, state, step, steps);
  for (const std::vector<capacity::OfferingId>& choice : choices) {
    Action other = step;
    other.offerings = choice;
    if (pods_left_out(loader, state, other, steps) <= planned_left_out) others.push_back(std::move(other));
  }
  return others;
}

}  // namespace kubestow::simulate
