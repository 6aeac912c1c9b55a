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

enum class ScorePlugin : std::uint8_t {
#define SCORE(name, ...) name,
#include "model/score_plugins.def"
};

inline constexpr std::array kScorePluginNames = {
#define SCORE(name, plugin_name, ...) std::string_view(plugin_name),
#include "model/score_plugins.def"
};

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

enum class FitStrategy : std::uint8_t { least_allocated, most_allocated, requested_to_capacity };

struct WeightedResource {
  std::string name;
  int weight = 1;
};

struct UtilizationPoint {
  int percent = 0;
  int score = 0;  // 0 to 10
};

// One profile of a KubeSchedulerConfiguration. The defaults are kube-scheduler's.
struct Profile {
  std::string scheduler_name{kDefaultScheduler};
  PerScorePlugin<int> weights = kDefaultScoreWeights;  // 0: disabled
  FitStrategy fit_strategy = FitStrategy::least_allocated;
  std::vector<WeightedResource> fit_resources = {{"cpu"}, {"memory"}};
  std::vector<UtilizationPoint> fit_curve;
  std::vector<WeightedResource> balanced_resources = {{"cpu"}, {"memory"}};
  std::vector<std::string> ignored_resources;
  std::vector<std::string> ignored_resource_groups;
  std::optional<std::vector<SpreadConstraint>> default_spread;  // empty: the system's defaults
  NodeAffinity added_affinity;
  int hard_affinity_weight = 1;
  bool ignore_preferences_of_bound_pods = false;
  int percent_of_nodes_to_score = 0;  // 0: it falls as the cluster grows

  // kube-scheduler stops looking once it has found this many feasible nodes.
  [[nodiscard]] int nodes_to_score(int nodes) const {
    const int percent =
        percent_of_nodes_to_score > 0 ? percent_of_nodes_to_score : std::max(5, 50 - nodes / 125);
    return std::max(100, nodes * percent / 100);
  }
};

}  // namespace kubestow::inline model
