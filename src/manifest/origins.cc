#include "manifest/origins.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

namespace kubestow::manifest {

Origins::Origins(const std::map<std::string, std::string>& texts) {
  constexpr const char* kHelm = "# Source: ";
  constexpr const char* kKustomize = "config.kubernetes.io/origin:";
  for (const auto& [file, text] : texts) {
    if (!absl::StrContains(text, kHelm) && !absl::StrContains(text, kKustomize)) continue;
    std::map<std::uint32_t, Origin>& documents = by_first_line_[file];
    std::uint32_t number = 0;
    std::uint32_t first_line = 0;
    bool awaits_path = false;
    for (absl::string_view line : absl::StrSplit(text, '\n')) {
      ++number;
      absl::ConsumePrefix(&line, "\xEF\xBB\xBF");
      if (absl::StartsWith(line, "---")) documents[first_line = number];
      const bool is_template = absl::ConsumePrefix(&line, kHelm);
      line = absl::StripAsciiWhitespace(line);
      if (is_template || (awaits_path && absl::ConsumePrefix(&line, "path: ")))
        documents[first_line] = {std::string(line), is_template};
      awaits_path = absl::StartsWith(line, kKustomize);
    }
  }
}

Origins::Origin Origins::of(const Source& source) const {
  const auto file = source.file ? by_first_line_.find(*source.file) : by_first_line_.end();
  if (file == by_first_line_.end()) return {};
  const auto next = file->second.upper_bound(source.line);
  return next == file->second.begin() ? Origin{} : std::prev(next)->second;
}

}  // namespace kubestow::manifest
