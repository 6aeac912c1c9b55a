#include "manifest/unknown_fields.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/spelling.h"

namespace kubestow::manifest {
namespace {

// Where a field that is often misplaced belongs. `place` is the wording for the message.
struct FieldLocation {
  std::string_view field;
  std::string_view place;
  const char* below_pod_spec;  // JSON pointer from the pod spec; null if several places are possible
};

constexpr std::string_view kPodSpec = "the pod's spec, beside containers";
constexpr std::string_view kAffinity = "affinity, in the pod's spec";
constexpr std::array<FieldLocation, 17> kLocations = {{
    {"affinity", kPodSpec, ""},
    {"topologySpreadConstraints", kPodSpec, ""},
    {"nodeSelector", kPodSpec, ""},
    {"tolerations", kPodSpec, ""},
    {"priorityClassName", kPodSpec, ""},
    {"schedulerName", kPodSpec, ""},
    {"nodeAffinity", kAffinity, "/affinity"},
    {"podAffinity", kAffinity, "/affinity"},
    {"podAntiAffinity", kAffinity, "/affinity"},
    {"requests", "a container's resources", nullptr},
    {"limits", "a container's resources", nullptr},
    {"resources", "a container", nullptr},
    {"matchLabels", "labelSelector", nullptr},
    {"matchExpressions", "labelSelector", nullptr},
    {"topologyKey", "the term or constraint, beside labelSelector", nullptr},
    {"maxSurge", "rollingUpdate", nullptr},
    {"maxUnavailable", "rollingUpdate", nullptr},
}};
// This many entries at the start of kLocations belong directly in the pod spec.
constexpr std::size_t kPodSpecFields = 6;

}  // namespace

FieldFault unknown_field(Value field, std::string_view map_key, std::span<const std::string_view> known) {
  FieldFault fault{field.source(), fmt::format("unknown field \"{}\"{}{} is ignored", field.key(),
                                               map_key.empty() ? "" : " in ", map_key)};
  fault.field = field.key();
  fault.parent = map_key;
  if (const auto* location =
          absl::c_find_if(kLocations, [&](const FieldLocation& each) { return each.field == field.key(); });
      location != kLocations.end()) {
    fault.message += fmt::format("; it belongs in {}", location->place);
    fault.is_misplaced = true;
    if (location->below_pod_spec != nullptr) fault.place_in_pod_spec = location->below_pod_spec;
  } else if (fault.spelling = nearest_spelling(field.key(), known); !fault.spelling.empty()) {
    fault.message += fmt::format("; did you mean \"{}\"?", fault.spelling);
  } else if (absl::c_linear_search(known, "matchLabels")) {
    fault.message += "; labels belong under matchLabels";
    fault.is_misplaced = true;
  }
  return fault;
}

void warn_of_misspelt_fields(Value map, std::initializer_list<std::string_view> known, Warnings& warnings) {
  for (const Value field : map.fields()) {
    if (!absl::c_linear_search(known, field.key()) && !nearest_spelling(field.key(), known).empty())
      warnings.add_fault(unknown_field(field, map.key(), known));
  }
}

void warn_of_repeated_rules(Value spec, Warnings& warnings) {
  std::array<bool, kPodSpecFields> seen{};
  for (const Value field : spec.fields()) {
    for (std::size_t index = 0; index < kPodSpecFields && !field.merged(); ++index) {
      if (field.key() == kLocations[index].field && std::exchange(seen[index], true))
        warnings.add(
            {}, field.source().cite(fmt::format("{} is given twice, and only this one counts", field.key())));
    }
  }
}

void warn_of_misplaced_rules(Value map, Warnings& warnings) {
  for (const FieldLocation& location : std::span(kLocations).first(kPodSpecFields)) {
    if (map[location.field]) warnings.add_fault(unknown_field(map[location.field], map.key(), {}));
  }
}

}  // namespace kubestow::manifest
