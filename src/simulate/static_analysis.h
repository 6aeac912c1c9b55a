#pragma once

#include <memory>
#include <optional>

#include "simulate/static_proofs.h"

namespace kubestow::simulate {

// Finds a scenario's Exposure, and the StaticBounds that hold in spite of it.
//
// The claim is that no run preempts a pod which is not exposed. The argument is an induction over a run. As
// long as every victim so far was exposed, the run stays within the bounds that count the exposed pods as
// moving ones. The next victims are then within StaticBounds::victims_of() for their preemptor. The exposure
// is raised until it covers those of every pod that can be pending, which includes the victims' replacements.
//
// For example, a drain moves a critical pod and a large one of priority 100. The critical pod is sure to find
// room wherever all the others go, and the large one is not. Only pods below 100 are then exposed, and only
// on the nodes that the large pod may use. The proofs about all other pods stand.
class StaticAnalysis {
 public:
  // Loads a state into `loader`, which must outlive this object.
  explicit StaticAnalysis(StateLoader& loader);

  [[nodiscard]] const Exposure& exposure() const { return bounds_->exposure(); }
  // If nothing is exposed, these are the bounds of the loader that was given.
  [[nodiscard]] StaticBounds& bounds() { return *bounds_; }
  // Hands over the loader whose scenario has the exposed groups too, or null if nothing is exposed. The
  // bounds refer to it.
  std::unique_ptr<StateLoader> release_victims_loader() { return std::move(with_victims_); }

 private:
  std::unique_ptr<StateLoader> with_victims_;
  std::unique_ptr<StaticBounds> bounds_;
};

}  // namespace kubestow::simulate
