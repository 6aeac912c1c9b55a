#include "simulate/upgrades/drift_replacements.h"

#include <absl/algorithm/container.h>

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

}  // namespace

std::int64_t plan_drift_replacements(StateLoader& loader, const State& state, Action& step) {
  const StateLayout& layout = loader.layout();
  const auto is_leaving = [&](NodeId node) {
    return node == step.node || (node != kNoNode && state.node_phases[node] == NodePhase::draining_for_good);
  };
  capacity::Estimates& estimates = loader.estimates();
  capacity::ClusterFork trial = loader.branch();
  std::vector<PodId> pods;
  std::vector<std::pair<std::uint32_t, PodId>> from_the_node;
  for (std::uint32_t slot = 0; slot < state.slots.size(); ++slot) {
    const Slot& each = state.slots[slot];
    const PodPtr pod = each.phase == Phase::pending              ? layout.pods[slot]
                       : each.running() && is_leaving(each.node) ? replacement_of(layout, slot)
                                                                 : nullptr;
    if (!pod) continue;
    pods.push_back(loader.cluster().add_pod(pod));
    if (each.node == step.node && loader.scheduler().would_try(pods.back()))
      from_the_node.emplace_back(slot, pods.back());
  }
  loader.cluster().nodes().present().for_each([&](NodeId node) {
    if (is_leaving(node)) trial.remove(node, layout.group_of(node, state));
  });
  const NewNodes nodes = pack_onto_new_nodes(trial, std::move(pods), estimates);
  step.offerings = nodes.offerings;
  for (const auto& [slot, pod] : from_the_node) {
    if (!loader.cluster().state(pod).node) step.victims.push_back(slot);
  }
  return nodes.steps;
}

}  // namespace kubestow::simulate
