#pragma once

#include <memory>
#include <string>
#include <vector>

#include "advise/edit.h"
#include "capacity/plan.h"

namespace kubestow::advise {

// A change that was tried in the model, and that let at least one stuck pod be scheduled.
struct Remedy {
  EditScope scope{};
  std::string summary;
  int pods_placed = 0;  // how many of the stuck pods got a node when the change was tried
};

// The blockers and remedies for a group of one workload's pods that stay pending because of the same rules.
struct Advice {
  int pods = 0;  // the size of the group
  std::vector<schedule::Blocker> blockers;
  bool new_node_helps = false;
  // The remedies that place all the pods come first. Within each part, they are ordered by scope.
  std::vector<Remedy> remedies;
};

// Returns an entry for each pod in `stuck`; the pods of one group share their Advice. `plan` must have added
// no node, and `cluster` must be as the plan left it. The cluster is returned to that state.
std::vector<std::shared_ptr<const Advice>> advise_on(schedule::Cluster& cluster, const capacity::Plan& plan,
                                                     const std::vector<capacity::StuckPod>& stuck,
                                                     std::uint64_t seed);

}  // namespace kubestow::advise
