#include "report/chart_values.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

namespace kubestow::report {
namespace {

// Helm merges maps, so a key that must go has to be set to null.
void null_removed_keys(const Json& before, Json& after) {
  if (!before.is_object() || !after.is_object()) return;
  for (const auto& field : before.items()) null_removed_keys(field.value(), after[field.key()]);
}

}  // namespace

ChartValues chart_values_of(const advise::Fix& fix) {
  static constexpr std::array kFields = {"affinity",          "topologySpreadConstraints",
                                         "nodeSelector",      "tolerations",
                                         "priorityClassName", "resources",
                                         "strategy",          "updateStrategy",
                                         "replicas",          "labels",
                                         "selector",          "minAvailable",
                                         "maxUnavailable",    "unhealthyPodEvictionPolicy"};
  ChartValues values;
  for (const Json& operation : fix.patch()) {
    const std::vector<std::string> steps = absl::StrSplit(operation["path"].get<std::string>(), '/');
    const auto field = absl::c_find_first_of(steps, kFields);
    if (field == steps.end()) {
      values.is_complete = false;
      continue;
    }
    const Json::json_pointer pointer(absl::StrJoin(steps.begin(), field + 1, "/"));
    Json before = fix.before.value(pointer, Json());
    Json after = fix.after.value(pointer, Json());
    const bool is_labels = *field == "labels";
    // The chart has the other labels already.
    if (is_labels && before.is_object() && after.is_object()) {
      for (const auto& label : before.items()) after.erase(label.key());
    } else {
      null_removed_keys(before, after);
    }
    Json& slot = values.fields[is_labels ? "podLabels" : *field];
    // Two containers may each get new resources, which one key cannot hold.
    if (!slot.is_null() && slot != after) values.is_complete = false;
    slot = std::move(after);
  }
  return values;
}

}  // namespace kubestow::report
