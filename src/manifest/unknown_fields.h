#pragma once

#include <span>
#include <string_view>

#include "manifest/value.h"

namespace kubestow::manifest {

// Builds the fault for a field that is not among the `known` fields of the map named `map_key`. The message
// guesses where the field belongs, or which field was meant.
FieldFault unknown_field(Value field, std::string_view map_key, std::span<const std::string_view> known);

// Warns of pod spec fields, such as `affinity`, that appear directly in `map`. Other fields are not checked,
// so this suits a map whose fields are not all known, such as a custom resource's spec.
void warn_of_misplaced_rules(Value map, Warnings& warnings);

}  // namespace kubestow::manifest
