#include "manifest/scheduler_config.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "manifest/placement_rules.h"
#include "model/limits.h"

namespace kubestow::manifest {
namespace {

std::optional<ScorePlugin> score_plugin(std::string_view name) {
  const auto* const found = absl::c_find(kScorePluginNames, name);
  if (found == kScorePluginNames.end()) return std::nullopt;
  return static_cast<ScorePlugin>(found - kScorePluginNames.begin());
}

constexpr std::array kFilterPluginNames = {
    "NodeUnschedulable", "NodeName",           "TaintToleration",  "NodeAffinity",        "NodePorts",
    "NodeResourcesFit",  "VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding",       "VolumeZone",
    "PodTopologySpread", "InterPodAffinity",   "DynamicResources", "NodeDeclaredFeatures"};

bool is_default_plugin(std::string_view name) {
  static constexpr std::array kOthers = {"SchedulingGates", "PrioritySort", "DefaultPreemption",
                                         "DefaultBinder"};
  return score_plugin(name) || absl::c_linear_search(kFilterPluginNames, name) ||
         absl::c_linear_search(kOthers, name);
}

// Applies the point's `disabled` and then its `enabled` to the filters and to preemption.
void read_filters_at(Value point, Profile& profile) {
  const auto lists = [&](const char* list, std::string_view name) {
    return absl::c_any_of(point[list].map_items([](Value plugin) { return plugin["name"].text(); }),
                          [&](std::string_view each) { return each == name || each == "*"; });
  };
  const auto runs = [&](std::string_view name, bool ran) {
    return lists("enabled", name) || (ran && !lists("disabled", name));
  };
  if (point.key() == "multiPoint" || point.key() == "postFilter")
    profile.preempts = runs("DefaultPreemption", profile.preempts);
  if (point.key() != "multiPoint" && point.key() != "filter") return;
  std::vector<std::string> disabled;
  absl::c_copy_if(kFilterPluginNames, std::back_inserter(disabled),
                  [&](const char* name) { return !runs(name, profile.runs_filter(name)); });
  profile.disabled_filters = std::move(disabled);
  if (point.key() == "filter" || lists("disabled", "*"))
    profile.first_filters = point["enabled"].map_items([](Value plugin) { return plugin["name"].string(); });
}

void read_extension_point(Value point, Profile& profile, Warnings& warnings) {
  static constexpr std::array kModelled = {"multiPoint", "filter", "postFilter", "preScore", "score"};
  const bool sets_weights = point.key() == "multiPoint" || point.key() == "score";
  read_filters_at(point, profile);
  for (const Value plugin : point["disabled"].items()) {
    const std::string name = plugin["name"].required_string();
    const std::optional<ScorePlugin> scorer = score_plugin(name);
    if (sets_weights && name == "*") profile.weights = {};
    if (sets_weights && scorer) profile.weights[*scorer] = 0;
    if (!absl::c_linear_search(kModelled, point.key()) || name == "SchedulingGates" || name == "PrioritySort")
      warnings.add(plugin.source(), fmt::format("disabling {} at {} is not modelled", name, point.key()));
  }
  for (const Value plugin : point["enabled"].items()) {
    const std::string name = plugin["name"].required_string();
    if (!is_default_plugin(name)) {
      warnings.add(plugin.source(), fmt::format("the scheduler plugin {} is not modelled", name));
    } else if (const auto scorer = score_plugin(name); scorer && sets_weights) {
      profile.weights[*scorer] = std::max(1, plugin["weight"].integer(0, limit::kPluginWeight).value_or(1));
    }
  }
}

void read_weighted_resources(Value list, std::vector<WeightedResource>& resources) {
  if (list.items().empty()) return;
  resources = list.map_items([](Value item) {
    return WeightedResource{item["name"].required_string(),
                            std::max(1, item["weight"].integer(0, 100).value_or(1))};
  });
}

void read_fit_args(Value args, Profile& profile, Warnings& warnings) {
  profile.ignored_resources = args["ignoredResources"].strings();
  profile.ignored_resource_groups = args["ignoredResourceGroups"].strings();
  const Value strategy = args["scoringStrategy"];
  if (!strategy) return;
  strategy.warn_of_unknown_fields({"type", "resources", "requestedToCapacityRatio"}, warnings);
  profile.fit_strategy = strategy["type"].choice<FitStrategy>(
      {{"LeastAllocated", FitStrategy::least_allocated},
       {"MostAllocated", FitStrategy::most_allocated},
       {"RequestedToCapacityRatio", FitStrategy::requested_to_capacity}});
  read_weighted_resources(strategy["resources"], profile.fit_resources);
  if (profile.fit_strategy != FitStrategy::requested_to_capacity) return;
  const Value shape = strategy["requestedToCapacityRatio"]["shape"];
  int previous = -1;
  profile.fit_curve = shape.map_items([&](Value point) {
    previous = point["utilization"].integer(previous + 1, 100).value_or(previous + 1);
    return UtilizationPoint{previous, point["score"].integer(0, 10).value_or(0)};
  });
  if (profile.fit_curve.empty()) shape.fail("at least one point is required");
}

void read_spread_args(Value args, Profile& profile, Warnings& warnings) {
  const Value constraints = args["defaultConstraints"];
  if (args["defaultingType"].choice<bool>({{"", false}, {"System", false}, {"List", true}})) {
    FieldLines unused;
    profile.default_spread = read_spread(constraints, unused, warnings);
  } else if (!constraints.items().empty()) {
    constraints.fail("needs defaultingType: List");
  }
}

void read_plugin_args(Value config, Profile& profile, Warnings& warnings) {
  const std::string name = config["name"].required_string();
  const Value args = config["args"];
  if (name == "NodeResourcesFit") {
    args.warn_of_unknown_fields(
        {"apiVersion", "kind", "ignoredResources", "ignoredResourceGroups", "scoringStrategy"}, warnings);
    read_fit_args(args, profile, warnings);
  } else if (name == "NodeResourcesBalancedAllocation") {
    read_weighted_resources(args["resources"], profile.balanced_resources);
  } else if (name == "PodTopologySpread") {
    args.warn_of_unknown_fields({"apiVersion", "kind", "defaultingType", "defaultConstraints"}, warnings);
    read_spread_args(args, profile, warnings);
  } else if (name == "InterPodAffinity") {
    profile.hard_affinity_weight = args["hardPodAffinityWeight"].integer(0, 100).value_or(1);
    profile.ignore_preferences_of_bound_pods = args["ignorePreferredTermsOfExistingPods"].boolean();
  } else if (name == "NodeAffinity") {
    profile.added_affinity = read_node_affinity(args["addedAffinity"], warnings);
  } else if (!is_default_plugin(name)) {
    warnings.add(config.source(), fmt::format("the scheduler plugin {} is not modelled", name));
  }
}

Profile read_profile(Value item, int percent_to_score, Warnings& warnings) {
  item.warn_of_unknown_fields({"schedulerName", "plugins", "pluginConfig", "percentageOfNodesToScore"},
                              warnings);
  Profile profile;
  if (item["schedulerName"]) profile.scheduler_name = item["schedulerName"].string();
  profile.percent_of_nodes_to_score =
      item["percentageOfNodesToScore"].integer(0, 100).value_or(percent_to_score);
  // multiPoint is read first, because the specific extension points override it.
  read_extension_point(item["plugins"]["multiPoint"], profile, warnings);
  for (const Value point : item["plugins"].fields()) {
    if (point.key() != "multiPoint") read_extension_point(point, profile, warnings);
  }
  for (const Value config : item["pluginConfig"].items()) read_plugin_args(config, profile, warnings);
  return profile;
}

}  // namespace

std::vector<Profile> read_scheduler_config(Value object, Warnings& warnings) {
  // An extender's URL may hold a credential, so the warning identifies the extender only by its line.
  for (const Value extender : object["extenders"].items()) {
    warnings.add(extender.source(),
                 "scheduler extenders are not modelled; they may refuse or prefer other nodes");
  }
  const int percent = object["percentageOfNodesToScore"].integer(0, 100).value_or(0);
  std::vector<Profile> profiles =
      object["profiles"].map_items([&](Value item) { return read_profile(item, percent, warnings); });
  // Only a configuration without profiles is certain to be the default scheduler's.
  if (profiles.empty()) profiles.push_back({.percent_of_nodes_to_score = percent});
  return profiles;
}

}  // namespace kubestow::manifest
