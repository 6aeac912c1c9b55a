#include "report/excerpt.h"

#include <absl/strings/ascii.h>

#include <algorithm>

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

// Adds the nearby lines that open the maps which enclose the last of `lines`. They have a key and no value.
// Returns whether one of those maps is about placement as a whole.
bool add_keys_above(std::span<const std::string_view> lines, std::map<std::uint32_t, std::string>& shown) {
  constexpr std::size_t kFarthest = 300;
  bool is_in_rule = false;
  std::size_t depth = depth_of(lines.back());
  for (std::size_t index = lines.size() - 1; index-- > 0 && lines.size() - index < kFarthest;) {
    const std::string_view line = lines[index].substr(0, std::min(lines[index].find('\r'), kLongestExcerpt));
    const std::size_t indent = depth_of(line);
    if (indent >= depth || line[indent] == '#') continue;
    depth = indent;
    const std::string_view key = line.substr(indent, line.size() - indent - 1);
    if (!line.ends_with(':') || !std::ranges::all_of(key, absl::ascii_isalnum)) continue;
    shown[index + 1] = line;
    is_in_rule = is_in_rule || opens_placement_rule(line);
  }
  return is_in_rule;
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

std::string_view Excerpts::visible_part(const Source& source, std::size_t number,
                                        std::string_view line) const {
  if (line.ends_with('\r')) line.remove_suffix(1);
  for (auto [each, end] = hidden_fields_.equal_range({*source.file, number}); each != end; ++each) {
    if (const std::size_t at = line.find(each->second); at != std::string_view::npos)
      line = line.substr(0, at + each->second.size() + 1);
  }
  return line;
}

std::string Excerpts::line_at(const Source& source) {
  const std::span<const std::string_view> lines = lines_of(source, source.line);
  if (lines.empty() || lines.size() < source.line) return "";
  const std::string_view line = visible_part(source, source.line, lines.back());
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
  const std::string_view cited = visible_part(source, source.line, lines[source.line - 1]);
  if (cited.size() > kLongest || cited.find('\0') != std::string_view::npos) return {};

  std::map<std::uint32_t, std::string> shown;
  // The lines deeper than `rule_depth` are within a placement rule, and those deeper than `hidden_depth` are
  // within a field that is left out.
  std::size_t rule_depth = add_keys_above(lines.first(source.line), shown) ? 0 : std::string_view::npos;
  std::size_t hidden_depth = std::string_view::npos;
  const std::size_t most = shown.size() + 1 + kMostBelow;
  const std::size_t cited_depth = depth_of(cited);
  // The first line of an object or of a list item stands for the fields beside it too.
  const bool takes_siblings =
      cited.find('-') < cited_depth ||
      (cited_depth == 0 && (cited.starts_with("apiVersion") || cited.starts_with("kind")));
  for (std::size_t number = source.line; number <= lines.size() && shown.size() < most; ++number) {
    const std::string_view line = visible_part(source, number, lines[number - 1]);
    const std::size_t depth = depth_of(line);
    if (line.starts_with("---")) break;
    if (depth == std::string_view::npos || line[depth] == '#' || depth > hidden_depth) continue;
    const std::size_t indent = line.find_first_not_of(' ');
    if (number > source.line && (indent < cited_depth || (depth == cited_depth && !takes_siblings))) break;
    if (depth <= rule_depth) rule_depth = opens_placement_rule(line) ? depth : std::string_view::npos;
    const std::string text = without_secrets(depth >= rule_depth ? line : up_to_other_field(line));
    const bool is_whole = text == lines[number - 1].substr(0, lines[number - 1].find('\r'));
    hidden_depth = is_whole ? std::string_view::npos : depth;
    if (line.size() <= kLongest && depth_of(text) != std::string_view::npos)
      shown[number] =
          is_whole || text.ends_with("...") ? text : text + (text.ends_with(' ') ? "..." : " ...");
  }
  if (std::string line = line_at(source); !line.empty()) shown[source.line] = std::move(line);
  if (!shown.contains(source.line)) shown[source.line] = "...";
  return shown;
}

}  // namespace kubestow::report
