#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/pod_spec.h"

namespace kubestow::inline model {

// One of kube-scheduler's score plugins.
enum class ScorePlugin : std::uint8_t {
#define SCORE(name, ...) name,
#include "model/score_plugins.def"
};

inline constexpr std::array kScorePluginNames = {
#define SCORE(name, plugin_name, ...) std::string_view(plugin_name),
#include "model/score_plugins.def"
};

// An array with one value for each score plugin.
template <typename T>
struct PerScorePlugin {
  std::array<T, kScorePluginNames.size()> values{};

  T& operator[](ScorePlugin plugin) { return values[static_cast<std::size_t>(plugin)]; }
  const T& operator[](ScorePlugin plugin) const { return values[static_cast<std::size_t>(plugin)]; }
};

inline constexpr PerScorePlugin<int> kDefaultScoreWeights = {{
#define SCORE(name, plugin_name, weight, base) weight,
#include "model/score_plugins.def"
}};

// The `scoringStrategy.type` of the NodeResourcesFit plugin.
enum class FitStrategy : std::uint8_t { least_allocated, most_allocated, requested_to_capacity };

// A resource that a score plugin considers, and its weight in that score.
struct WeightedResource {
  std::string name;
  int weight = 1;
};

// One point of the RequestedToCapacityRatio curve: the score of a node at this utilisation.
struct UtilizationPoint {
  int percent = 0;
  int score = 0;  // 0 to 10
};

// One profile of a KubeSchedulerConfiguration. The defaults are kube-scheduler's.
struct Profile {
  std::string scheduler_name{kDefaultScheduler};
  PerScorePlugin<int> weights = kDefaultScoreWeights;  // 0 disables a plugin
  FitStrategy fit_strategy = FitStrategy::least_allocated;
  std::vector<WeightedResource> fit_resources = {{"cpu"}, {"memory"}};
  std::vector<UtilizationPoint> fit_curve;
  std::vector<WeightedResource> balanced_resources = {{"cpu"}, {"memory"}};
  std::vector<std::string> ignored_resources;
  std::vector<std::string> ignored_resource_groups;
  // The `defaultConstraints` of PodTopologySpread. If they are not set, the system defaults apply.
  std::optional<std::vector<SpreadConstraint>> default_spread;
  NodeAffinity added_affinity;
  int hard_affinity_weight = 1;
  bool ignore_preferences_of_bound_pods = false;
  std::vector<std::string> disabled_filters;  // by the name of their plugins
  std::vector<std::string> first_filters;     // those that `filter.enabled` moves to the front, in order
  bool preempts = true;
  int percent_of_nodes_to_score = 0;  // 0 selects a percentage that falls as the cluster grows

  [[nodiscard]] bool runs_filter(std::string_view plugin) const {
    return std::ranges::find(disabled_filters, plugin) == disabled_filters.end();
  }
  // Returns the number of feasible nodes at which kube-scheduler stops looking, in a cluster of `nodes`
  // nodes.
  [[nodiscard]] int nodes_to_score(int nodes) const {
    const int percent =
        percent_of_nodes_to_score > 0 ? percent_of_nodes_to_score : std::max(5, 50 - nodes / 125);
    return std::max(100, nodes * percent / 100);
  }
};

}  // namespace kubestow::inline model
