#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kubestow::inline model {

// Returns the known word of which `word` looks like a misspelling, or an empty string if none is close
// enough.
std::string_view nearest_spelling(std::string_view word, std::span<const std::string_view> known);

// Returns words such as "; the nearest are a, b and c" for the end of a message about a name that is not
// among `known`. The result is empty if nothing is known.
std::string hint_at_nearest(std::string_view name, std::vector<std::string> known);

}  // namespace kubestow::inline model
