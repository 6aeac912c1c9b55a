#include "model/phrases.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <span>

namespace kubestow::inline model {

std::string as_sentence(std::string phrase) {
  if (!phrase.empty()) phrase[0] = absl::ascii_toupper(static_cast<unsigned char>(phrase[0]));
  return phrase + ".";
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t kMostShown = 3;
  const std::size_t shown = std::min(names.size(), kMostShown);
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace kubestow::inline model
