#include "model/spelling.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace kubestow::inline model {
namespace {

// Returns the Levenshtein distance between the words, ignoring case.
std::size_t distance(std::string_view a, std::string_view b) {
  const auto lower = [](char letter) { return absl::ascii_tolower(static_cast<unsigned char>(letter)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t changed = diagonal + (lower(letter) == lower(b[at - 1]) ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({changed, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest_spelling(std::string_view word, std::span<const std::string_view> known) {
  constexpr std::size_t kLongestWord = 320;
  std::string_view nearest;
  std::size_t limit = word.size() < 5 ? 2 : std::max<std::size_t>(3, word.size() / 5);
  for (const std::string_view candidate : word.size() <= kLongestWord ? known : known.first(0)) {
    if (const std::size_t away = distance(word, candidate); away < limit) {
      nearest = candidate;
      limit = away;
    }
  }
  return nearest;
}

std::string hint_at_nearest(std::string_view name, std::vector<std::string> known) {
  constexpr std::size_t kLongestName = 320;
  constexpr std::size_t kMostHints = 3;
  std::vector<std::pair<std::size_t, std::string>> ranked;
  ranked.reserve(known.size());
  for (std::string& each : known)
    ranked.emplace_back(distance(name.substr(0, kLongestName), each), std::move(each));
  std::sort(ranked.begin(), ranked.end());
  ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
  ranked.resize(std::min(ranked.size(), kMostHints));
  std::string text = ranked.empty() ? "" : ranked.size() == 1 ? "; the nearest is " : "; the nearest are ";
  for (std::size_t at = 0; at < ranked.size(); ++at)
    text += (at == 0 ? "" : at + 1 == ranked.size() ? " and " : ", ") + ranked[at].second;
  return text;
}

}  // namespace kubestow::inline model
