#pragma once

#include <vector>

#include "capacity/estimates.h"

namespace kubestow::capacity {

// Pods that the planner's arithmetic cannot tell apart, because they have the same spec, namespace and limits
// per node.
struct PodClass {
  std::vector<PodId> pods;
  const Estimates::ShapeFacts* facts = nullptr;

  [[nodiscard]] int count() const { return static_cast<int>(pods.size()); }
};

// Groups the pods into classes. The classes point into `estimates`, which must outlive them.
std::vector<PodClass> classify(const std::vector<PodId>& pods, const schedule::Cluster& cluster,
                               Estimates& estimates);

}  // namespace kubestow::capacity
