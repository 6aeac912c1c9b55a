#pragma once

#include <memory>
#include <string>
#include <vector>

#include "advise/edit.h"
#include "capacity/plan.h"

namespace kubestow::advise {

struct Remedy {
  EditScope scope{};
  std::string summary;
  int pods_placed = 0;  // when it was tried
};

// For the pods of one workload that are stuck alike.
struct Advice {
  int pods = 0;
  std::vector<schedule::Blocker> blockers;
  bool new_node_helps = false;
  std::vector<Remedy> remedies;  // those that place them all first, then by extent
};

// `cluster` is as the plan, which added no node, left it, and is left so. One entry for each of `stuck`.
std::vector<std::shared_ptr<const Advice>> advise_on(schedule::Cluster& cluster, const capacity::Plan& plan,
                                                     const std::vector<capacity::StuckPod>& stuck,
                                                     std::uint64_t seed);

}  // namespace kubestow::advise
