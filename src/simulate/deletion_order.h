#pragma once

#include <vector>

#include "simulate/state_layout.h"

namespace kubestow::simulate {

// The active pods that have not been picked for deletion.
int spared_count(const State& state, SlotRange range);

// Those of them of which a ReplicaSet may pick any one next. It breaks the last ties by the age of pods
// and by their UIDs, which cannot be known in advance.
std::vector<std::uint32_t> first_to_delete(const StateLayout& layout, const State& state, SlotRange range);

}  // namespace kubestow::simulate
