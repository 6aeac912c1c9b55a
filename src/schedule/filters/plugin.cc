#include "schedule/filters/plugin.h"

namespace kubestow::schedule {

std::vector<std::unique_ptr<FilterPlugin>>& filter_plugins() {
  static std::vector<std::unique_ptr<FilterPlugin>> plugins = [] {
    std::vector<std::unique_ptr<FilterPlugin>> listed;
#define FILTER(make) listed.push_back(make());
#define REASON(...)
#include "schedule/filters/filters.def"
    return listed;
  }();
  return plugins;
}

}  // namespace kubestow::schedule
