#include "schedule/filters/plugin.h"

#include <absl/algorithm/container.h>

namespace kubestow::schedule {

std::vector<std::unique_ptr<FilterPlugin>>& filter_plugins() {
  static std::vector<std::unique_ptr<FilterPlugin>> plugins = [] {
    std::vector<std::unique_ptr<FilterPlugin>> all;
#define FILTER(make, plugin_name) all.emplace_back(make())->name = plugin_name;
#define REASON(...)
#include "schedule/filters/filters.def"
    return all;
  }();
  return plugins;
}

absl::InlinedVector<const FilterPlugin*, 16> filter_plugins_of(const Profile* profile) {
  absl::InlinedVector<const FilterPlugin*, 16> plugins;
  for (const auto& plugin : filter_plugins()) {
    if (profile == nullptr || profile->runs_filter(plugin->name)) plugins.push_back(plugin.get());
  }
  if (profile == nullptr || profile->first_filters.empty()) return plugins;
  const std::vector<std::string>& first = profile->first_filters;
  absl::c_stable_sort(plugins, [&](const FilterPlugin* a, const FilterPlugin* b) {
    return absl::c_find(first, a->name) < absl::c_find(first, b->name);
  });
  return plugins;
}

}  // namespace kubestow::schedule
