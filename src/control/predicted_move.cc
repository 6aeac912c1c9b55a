#include "control/predicted_move.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/phrases.h"

namespace kubestow::control {

// A move that an earlier release saved lacks the last three fields.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PredictedMove, ns, pod, uid, owner, siblings, nodes, zones,
                                                time, workload, was_ready, min_ready_seconds)

std::optional<PredictedMove> PredictedMove::parse(const std::string& text) {
  try {
    return nlohmann::json::parse(text).get<PredictedMove>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

std::string PredictedMove::text() const { return nlohmann::json(*this).dump(); }

MoveOutcome judge_move(const PredictedMove& move, std::span<const PodPtr> pods,
                       const std::function<std::string(const std::string&)>& zone_of, std::int64_t timeout,
                       std::int64_t now) {
  using Result = MoveOutcome::Result;
  const Replacement replacement = find_replacement(move, pods, timeout, now);
  // If the pod is not terminating after this many seconds, the eviction is taken not to have happened.
  constexpr int kLongestDoubt = 30;
  if (!replacement.is_evicted) return {now > move.time + kLongestDoubt ? Result::refused : Result::open};
  if (replacement.progress == Progress::never_created)
    return {Result::not_replaced, describe_failure(move, replacement)};
  const auto is_as_predicted = [&](const PodPtr& pod) {
    return !pod->node_name.empty() && (absl::c_linear_search(move.nodes, pod->node_name) ||
                                       move.zones.contains(zone_of(pod->node_name)));
  };
  if (absl::c_any_of(replacement.newcomers, is_as_predicted)) {
    if (replacement.has_failed()) return {Result::not_ready, describe_failure(move, replacement)};
    return {replacement.progress == Progress::available ? Result::landed : Result::open};
  }
  const bool may_still_land = absl::c_any_of(replacement.newcomers, [&](const PodPtr& pod) {
    return pod->node_name.empty() && now <= pod->created.value_or(0) + timeout;
  });
  if (replacement.newcomers.empty() || may_still_land) return {};
  const Pod& pod = *replacement.newcomers.front();
  return {Result::mispredicted,
          fmt::format("{}, which replaces {}, {} where {} was predicted", pod.full_name(), move.pod,
                      pod.node_name.empty() ? "is still pending" : "landed on " + pod.node_name,
                      some_of(move.nodes))};
}

}  // namespace kubestow::control
