#pragma once

#include <string_view>

// Tells, in a line of YAML or JSON, the fields that are about placement from those that may hold a secret.
namespace kubestow::report {

// Returns whether the line's first key is that of a map or list whose entries the user names, and which are
// about placement, such as `labels` or `requests`.
bool opens_free_entries(std::string_view line);
// Returns whether the line has a plain value, and so opens no map or list.
bool is_plain_entry(std::string_view line);
// Returns the line up to its first key that is not known to be about placement. The result is empty if the
// line has a value and no key.
std::string_view up_to_other_field(std::string_view line);

}  // namespace kubestow::report
