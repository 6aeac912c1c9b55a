#include "report/excerpt.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>

#include "report/placement_keys.h"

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

// Returns the column at which the line's first key or value begins, past any dash of a list item.
std::size_t depth_of(std::string_view line) { return line.find_first_not_of(" -"); }

std::string_view without_return(std::string_view line) { return line.substr(0, line.find('\r')); }

// Returns whether a later line is still part of what the cited one begins. The first line of an object or of
// a list item stands for the fields beside it too.
bool belongs_to(std::string_view cited, std::string_view later) {
  const std::size_t depth = depth_of(cited);
  const bool takes_siblings =
      cited.find('-') < depth || cited.starts_with("apiVersion") || cited.starts_with("kind");
  return later.find_first_not_of(' ') >= depth && (depth_of(later) > depth || takes_siblings);
}

// Adds the nearby lines that open the maps which enclose the last of `lines`. They have a key and no value.
// Returns whether the innermost of them has free entries.
bool add_keys_above(std::span<const std::string_view> lines, std::map<std::uint32_t, std::string>& shown) {
  constexpr std::size_t kFarthest = 300;
  std::optional<bool> has_free_entries;
  std::size_t depth = depth_of(lines.back());
  for (std::size_t index = lines.size() - 1; index-- > 0 && lines.size() - index < kFarthest;) {
    const std::string_view line = without_return(lines[index].substr(0, kLongestExcerpt));
    const std::size_t indent = depth_of(line);
    if (indent >= depth || line[indent] == '#') continue;
    depth = indent;
    if (!has_free_entries) has_free_entries = opens_free_entries(line);
    const std::string_view key = line.substr(indent, line.size() - indent - 1);
    if (!line.ends_with(':') || !std::ranges::all_of(key, absl::ascii_isalnum)) continue;
    shown[index + 1] = line;
  }
  return has_free_entries.value_or(false);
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

void Excerpts::hide_value(const Source& source, const std::string& field) {
  if (source.file && !field.empty()) hidden_fields_.emplace(std::pair(*source.file, source.line), field);
}

std::span<const std::string_view> Excerpts::lines_of(const Source& source, std::size_t last) {
  const auto file = source.file ? texts_.find(*source.file) : texts_.end();
  if (file == texts_.end()) return {};
  std::vector<std::string_view>& lines = lines_[file->first];
  const std::string_view text = file->second;
  std::size_t begin = lines.empty() ? 0 : static_cast<std::size_t>(lines.back().end() - text.begin()) + 1;
  while (lines.size() < last && begin < text.size())
    begin += lines.emplace_back(text.substr(begin, text.find('\n', begin) - begin)).size() + 1;
  return std::span(lines).first(std::min(last, lines.size()));
}

std::string Excerpts::line_at(const Source& source) {
  const std::span<const std::string_view> lines = lines_of(source, source.line);
  if (lines.empty() || lines.size() < source.line) return "";
  std::string_view line = without_return(lines.back());
  for (auto [each, end] = hidden_fields_.equal_range({*source.file, source.line}); each != end; ++each) {
    if (const std::size_t at = line.find(each->second); at != std::string_view::npos)
      line = line.substr(0, at + each->second.size() + 1);
  }
  if (line.starts_with("apiVersion") || is_bare_list_item(line)) return "";
  // A line of UTF-16 text, or one that holds a whole dump, would tell the reader nothing.
  return line.size() > kLongestExcerpt || line.find('\0') != std::string_view::npos ? ""
                                                                                    : without_secrets(line);
}

std::map<std::uint32_t, std::string> Excerpts::lines_around(const Source& source) {
  constexpr std::size_t kFarthest = 60;
  constexpr std::size_t kMostBelow = 10;
  constexpr std::size_t kLongest = 3 * kLongestExcerpt;
  const std::span<const std::string_view> lines = lines_of(source, source.line + kFarthest);
  if (source.line == 0 || lines.size() < source.line) return {};
  const std::string_view cited = lines[source.line - 1];
  if (cited.size() > kLongest || cited.find('\0') != std::string_view::npos) return {};

  std::map<std::uint32_t, std::string> shown = {{source.line, "..."}};
  // The lines deeper than `free_depth` are free entries, such as labels, and those deeper than `hidden_depth`
  // are within a field that is left out.
  std::size_t free_depth = add_keys_above(lines.first(source.line), shown) ? 0 : std::string_view::npos;
  std::size_t hidden_depth = std::string_view::npos;
  const std::size_t most = shown.size() + kMostBelow;
  for (std::size_t number = source.line; number <= lines.size() && shown.size() < most; ++number) {
    const std::string_view line = without_return(lines[number - 1]);
    const std::size_t depth = depth_of(line);
    if (line.starts_with("---")) break;
    if (depth == std::string_view::npos || line[depth] == '#' || depth > hidden_depth) continue;
    if (number > source.line && !belongs_to(cited, line)) break;
    const bool is_free = depth > free_depth && is_plain_entry(line);
    if (depth <= free_depth) free_depth = opens_free_entries(line) ? depth : std::string_view::npos;
    const std::string text =
        without_secrets(is_free ? line.substr(0, line.find(" #")) : up_to_other_field(line));
    const bool is_whole = text == line.substr(0, line.find(" #"));
    hidden_depth = is_whole ? std::string_view::npos : depth;
    if (line.size() <= kLongest && depth_of(text) != std::string_view::npos)
      shown[number] = is_whole || text.ends_with("...") ? text : text + "...";
  }
  return shown;
}

}  // namespace kubestow::report
