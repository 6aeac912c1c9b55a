#include "report/excerpt.h"

#include <absl/strings/ascii.h>

namespace kubestow {

std::string without_secrets(std::string_view line) {
  std::size_t cut = line.size();
  for (const std::string_view key :
       {"env", "args", "command", "data", "stringData", "annotations", "httpHeaders"}) {
    for (std::size_t at = line.find(key); at < cut; at = line.find(key, at + 1)) {
      const std::size_t after = line.find_first_not_of("\"' ", at + key.size());
      const bool begins_word = at == 0 || !absl::ascii_isalnum(static_cast<unsigned char>(line[at - 1]));
      if (begins_word && after + 1 < line.size() && after != std::string_view::npos && line[after] == ':')
        cut = std::min(cut, after + 1);
    }
  }
  return std::string(line.substr(0, cut)) + (cut < line.size() ? " ..." : "");
}

std::string excerpt_of(const Finding& finding, const SourceTexts& texts) {
  constexpr std::size_t kLongest = 160;
  const auto file = finding.source.file ? texts.find(*finding.source.file) : texts.end();
  if (file == texts.end() || finding.source.line == 0) return "";
  std::string_view rest = file->second;
  for (std::uint32_t line = 1; line < finding.source.line; ++line)
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  // Nothing is known about the value of an unknown field.
  if (const std::optional<FieldFault>& fault = finding.lead.fault;
      fault && line.find(fault->field) != std::string_view::npos)
    line = line.substr(0, line.find(fault->field) + fault->field.size() + 1);
  if (line.starts_with("apiVersion")) return "";
  // In UTF-16, or with a whole dump on one line, it would tell nothing.
  return line.size() > kLongest || line.find('\0') != std::string_view::npos ? "" : without_secrets(line);
}

}  // namespace kubestow
