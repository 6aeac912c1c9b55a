#pragma once

#include <vector>

#include "simulate/state_layout.h"

namespace kubestow::simulate {

// Counts the active pods of the range that have not been picked for deletion.
int undeleted_count(const State& state, SlotRange range);

// Returns the slots from which a ReplicaSet that scales down may pick its next pod, among those that
// undeleted_count() counts. There may be several, since the controller breaks the last ties by the pods' ages
// and UIDs, which cannot be known in advance. The range must be a non-empty part of one participant's slots.
std::vector<std::uint32_t> first_to_delete(const StateLayout& layout, const State& state, SlotRange range);

}  // namespace kubestow::simulate
