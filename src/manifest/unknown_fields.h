#pragma once

#include <span>
#include <string_view>

#include "manifest/value.h"

namespace kubestow::manifest {

// For a field that its map does not have, with a guess at what was meant.
FieldFault unknown_field(Value field, std::string_view map_key, std::span<const std::string_view> known);

// For a map whose fields are not all known, such as a custom resource's spec.
void warn_of_misplaced_rules(Value map, Warnings& warnings);

}  // namespace kubestow::manifest
