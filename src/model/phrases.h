#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace kubestow::inline model {

// "1 pod", "2 pods".
std::string counted(std::integral auto count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

// Such as "a, b, c and 4 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace kubestow::inline model
