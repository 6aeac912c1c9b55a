#pragma once

#include <span>
#include <string_view>

namespace kubestow::inline model {

// Returns the known word of which `word` looks like a misspelling, or an empty string if none is close
// enough.
std::string_view nearest_spelling(std::string_view word, std::span<const std::string_view> known);

}  // namespace kubestow::inline model
