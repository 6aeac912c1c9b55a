#include "simulate/deletion_order.h"

#include <absl/container/inlined_vector.h>

namespace kubestow::simulate {
namespace {

bool is_undeleted(const Slot& slot) { return slot.active() && slot.mark != Mark::to_delete; }

}  // namespace

int undeleted_count(const State& state, SlotRange range) { return range.count(state, is_undeleted); }

std::vector<std::uint32_t> first_to_delete(const StateLayout& layout, const State& state, SlotRange range) {
  const Participant& participant = layout.participant(range.first);
  // The controller prefers pods on the nodes with the most replicas. Pods that are already picked still
  // count, since it sorts only once. A ReplicaSet without a Deployment does not look at nodes at all.
  absl::InlinedVector<NodeId, 64> nodes;
  if (participant.set().controller == Controller::deployment) {
    for (const std::uint32_t slot : participant.slots) {
      if (state.slots[slot].running()) nodes.push_back(state.slots[slot].node);
    }
  }
  std::ranges::sort(nodes);
  const auto rank = [&](std::uint32_t index) {
    const Slot& slot = state.slots[index];
    const auto sharing = std::equal_range(nodes.begin(), nodes.end(), slot.node);
    // The lowest rank goes first. A Deployment takes the unavailable pods of all its ReplicaSets before any
    // ready pod, and in both passes it begins with the oldest ReplicaSet.
    return std::tuple(slot.phase == Phase::ready, layout.slot_class(index).generation, slot.bound(),
                      slot.phase != Phase::without_address, layout.pods[index]->deletion_cost,
                      sharing.first - sharing.second);
  };
  std::vector<std::uint32_t> first;
  decltype(rank(0)) lowest;
  for (const std::uint32_t slot : range) {
    if (!is_undeleted(state.slots[slot])) continue;
    const auto own = rank(slot);
    if (first.empty() || own < lowest) {
      first.clear();
      lowest = own;
    }
    if (own == lowest) first.push_back(slot);
  }
  return first;
}

}  // namespace kubestow::simulate
