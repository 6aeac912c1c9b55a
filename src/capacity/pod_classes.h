#pragma once

#include <vector>

#include "capacity/estimates.h"

namespace kubestow::capacity {

// Pods that are the same to the planner's arithmetic: one spec, one namespace, the same limits per node.
struct PodClass {
  std::vector<PodId> pods;
  const Estimates::ShapeFacts* facts = nullptr;

  [[nodiscard]] int count() const { return static_cast<int>(pods.size()); }
};

std::vector<PodClass> classify(const std::vector<PodId>& pods, const schedule::Cluster& cluster,
                               Estimates& estimates);

}  // namespace kubestow::capacity
