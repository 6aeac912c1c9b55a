#include "report/excerpt.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace kubestow::report {

namespace {

constexpr std::size_t kLongestExcerpt = 160;

// In wrapped flow style, a line can begin inside a field whose key is on an earlier line. Returns the length
// of that part of the line, or 0 if there is none.
std::size_t end_of_earlier_fields(std::string_view line) {
  const std::size_t last_word = line.find_last_not_of("]}, ");
  std::size_t end = 0;
  int depth = 0;
  for (std::size_t at = 0; at < std::min(last_word, line.size()); ++at) {
    const char letter = line[at];
    if (letter == '"' || letter == '\'') {
      if (const std::size_t close = line.find(letter, at + 1); close != std::string_view::npos) at = close;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if ((letter == ']' || letter == '}') && --depth < 0) {
      depth = 0;
      end = at;
    }
  }
  return end;
}

// Returns whether the line is a list item without a key. Such an item may be a secret, such as an argument
// that has slipped out of `args`.
bool is_bare_list_item(std::string_view line) {
  const std::size_t start = std::min(line.find_first_not_of(" -"), line.size());
  if (line.substr(0, start).find("- ") == std::string_view::npos) return false;
  line.remove_prefix(start);
  const auto* const after_key = std::ranges::find_if_not(line, absl::ascii_isalnum);
  return after_key == line.end() || (*after_key != ':' && *after_key != '{');
}

}  // namespace

std::string without_secrets(std::string_view line) {
  if (const std::size_t start = end_of_earlier_fields(line); start > 0) {
    const std::string indent(line.find_first_not_of(' '), ' ');
    if (start > indent.size()) return indent + "... " + without_secrets(line.substr(start));
  }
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

std::span<const std::string_view> Excerpts::lines_up_to(const Source& source) {
  const auto file = source.file ? texts_.find(*source.file) : texts_.end();
  if (file == texts_.end()) return {};
  std::vector<std::string_view>& lines = lines_[file->first];
  const std::string_view text = file->second;
  std::size_t begin = lines.empty() ? 0 : static_cast<std::size_t>(lines.back().end() - text.begin()) + 1;
  while (lines.size() < source.line && begin < text.size())
    begin += lines.emplace_back(text.substr(begin, text.find('\n', begin) - begin)).size() + 1;
  return std::span(lines).first(source.line <= lines.size() ? source.line : 0);
}

std::map<std::uint32_t, std::string> Excerpts::keys_above(const Source& source) {
  constexpr std::size_t kFarthest = 300;
  const std::span<const std::string_view> lines = lines_up_to(source);
  std::map<std::uint32_t, std::string> keys;
  if (lines.empty()) return keys;
  std::size_t depth = lines.back().find_first_not_of(" -");
  for (std::size_t index = lines.size() - 1; index-- > 0 && lines.size() - index < kFarthest;) {
    const std::string_view line = lines[index].substr(0, std::min(lines[index].find('\r'), kLongestExcerpt));
    const std::size_t indent = line.find_first_not_of(" -");
    if (indent >= depth || line[indent] == '#') continue;
    depth = indent;
    const std::string_view key = line.substr(indent, line.size() - indent - 1);
    if (line.ends_with(':') && std::ranges::all_of(key, absl::ascii_isalnum)) keys[index + 1] = line;
  }
  return keys;
}

std::string Excerpts::line_of(const advise::Finding& finding) {
  const std::span<const std::string_view> lines = lines_up_to(finding.source);
  if (lines.empty()) return "";
  std::string_view line = lines.back().substr(0, lines.back().find('\r'));
  // The value of an unknown field could be a secret, so the line is cut after the key.
  if (const std::string& field = finding.unknown_field;
      !field.empty() && line.find(field) != std::string_view::npos)
    line = line.substr(0, line.find(field) + field.size() + 1);
  if (line.starts_with("apiVersion") || is_bare_list_item(line)) return "";
  // A line of UTF-16 text, or one that holds a whole dump, would tell the reader nothing.
  return line.size() > kLongestExcerpt || line.find('\0') != std::string_view::npos ? ""
                                                                                    : without_secrets(line);
}

}  // namespace kubestow::report
