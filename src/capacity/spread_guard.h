#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "schedule/scheduler.h"

namespace kubestow::capacity {

// A check that moving some pods leaves no declared spread of theirs past its maxSkew and worse than it was.
class SpreadGuard {
 public:
  // Measures the spread of the workloads of these pods, before any of them moves.
  SpreadGuard(schedule::Scheduler& scheduler, std::span<const PodId> pods);

  // Says which spread is broken on the cluster as it now stands. The result is empty if none is.
  [[nodiscard]] std::string broken_spread() const;

 private:
  // The limit that one spread constraint puts on the move.
  struct SkewLimit {
    int skew = 0;     // maxSkew, or the skew before the move if that is larger
    int domains = 0;  // the number of domains that still count, even if one loses its last node
  };

  schedule::Scheduler& scheduler_;
  std::map<ShapeId, std::pair<PodId, std::vector<SkewLimit>>> limits_;  // with one pod of each shape
};

}  // namespace kubestow::capacity
