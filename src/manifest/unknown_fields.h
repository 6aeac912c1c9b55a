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

// Records a fault for each field that is nearly one of `known`. This serves a map whose other fields are not
// known.
void warn_of_misspelt_fields(Value map, std::initializer_list<std::string_view> known, Warnings& warnings);

// Warns if a pod spec has one of its placement fields twice, since only the last counts.
void warn_of_repeated_rules(Value spec, Warnings& warnings);

}  // namespace kubestow::manifest
