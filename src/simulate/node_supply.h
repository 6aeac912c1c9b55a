#pragma once

#include <optional>
#include <vector>

#include "capacity/estimates.h"
#include "simulate/baseline.h"

// The two ways in which a simulated autoscaler picks new nodes for pending pods. Both give the same answer
// whichever pod of a slot class is the pending one.
namespace kubestow::simulate {

// The nodes to add, and what it cost to find them, in the steps of a StepLimit.
struct NewNodes {
  std::vector<capacity::OfferingId> offerings;
  std::int64_t steps = 0;
};

// Searches for the cheapest nodes as `plan` does, with a small share of its effort. The cluster is left as it
// was. `estimates` is as in capacity::SearchEffort.
NewNodes search_new_nodes(const capacity::ClusterFork& base, std::vector<PodId> pending,
                          capacity::Estimates* estimates = nullptr);

// Packs the pods onto new nodes in one greedy pass, as real autoscalers do. A pod that the scheduler then
// leaves out gets its node in a later pass. This is quick enough for every run of a large cluster. The nodes
// and the pods stay in `fork`, which must be a new branch.
NewNodes pack_onto_new_nodes(capacity::ClusterFork& fork, std::vector<PodId> pending,
                             capacity::Estimates& estimates);

}  // namespace kubestow::simulate
