#pragma once

#include <functional>
#include <optional>

#include "control/replacement.h"

namespace kubestow::control {

// An eviction by the rebalancer, and where its replacement is expected. It is saved before the pod is
// evicted, so that the next leader can check it too.
struct PredictedMove : EvictedPod {
  std::vector<std::string> nodes;  // the nodes that the scheduler may pick
  std::set<std::string> zones;     // for a move between zones: any node in these zones is also accepted

  // Returns nothing if the text is not that of a move.
  static std::optional<PredictedMove> parse(const std::string& text);
  [[nodiscard]] std::string text() const;
};

// What has become of a move.
struct MoveOutcome {
  enum class Result : std::uint8_t { open, landed, refused, not_replaced, not_ready, mispredicted };
  Result result{};
  std::string cause;  // for the last three results
};

// Compares the cluster with the prediction. `pods` must include those of the move's namespace, and `zone_of`
// returns the zone of a node.
MoveOutcome judge_move(const PredictedMove& move, std::span<const PodPtr> pods,
                       const std::function<std::string(const std::string&)>& zone_of, std::int64_t timeout,
                       std::int64_t now);

}  // namespace kubestow::control
