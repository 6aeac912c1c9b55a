#pragma once

#include <string_view>

// Tells, in a line of YAML or JSON, the fields that are about placement from those that may hold a secret.
namespace kubestow::report {

// Returns whether the line's first key is that of a field whose whole value is about placement, such as
// `affinity` or `labels`.
bool opens_placement_rule(std::string_view line);
// Returns the line up to its first key that is not known to be harmless. The result is empty if the line has
// a value and no key.
std::string_view up_to_other_field(std::string_view line);

}  // namespace kubestow::report
