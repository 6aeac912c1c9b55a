#pragma once

#include <absl/container/flat_hash_map.h>

#include "simulate/baseline.h"

namespace kubestow::advise {

// Tells which workloads can be left out of the input while a fix for another one is tried, so that the time
// for one fix does not grow with the number of workloads. That is possible only on an assumed cluster, where
// workloads do not compete for room.
class IndependentWorkloads {
 public:
  explicit IndependentWorkloads(const simulate::Baseline& baseline);

  // Whether `other` has no pods yet, and is unrelated to the workload with this Kind/namespace/name.
  [[nodiscard]] bool can_leave_out(const Workload& other, const std::string& workload) const;
  [[nodiscard]] bool knows(const std::string& workload) const { return components_.contains(workload); }

 private:
  // By name, for the workloads that have one set of pods and are complete in one object.
  absl::flat_hash_map<std::string, std::size_t> components_;
};

}  // namespace kubestow::advise
