#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace kubestow::inline model {

// Returns the count with its noun, such as "1 pod" or "2 pods".
std::string counted(std::integral auto count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

// Begins the phrase with a capital, and ends it with a full stop.
std::string as_sentence(std::string phrase);

// Lists the first three names and counts the rest, as in "a, b, c and 4 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace kubestow::inline model
