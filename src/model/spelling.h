#pragma once

#include <span>
#include <string_view>

namespace kubestow::inline model {

// The known word of which this one looks like a misspelling; empty if there is none.
std::string_view nearest_spelling(std::string_view word, std::span<const std::string_view> known);

}  // namespace kubestow::inline model
