#include "report/page.h"

#include <fmt/format.h>

#include <array>

namespace kubestow::report {

std::string printable(std::string_view text) {
  std::string safe;
  for (std::size_t index = 0; index < text.size(); ++index) {
    auto byte = static_cast<unsigned char>(text[index]);
    // U+0080 to U+009F are control characters too.
    const bool wide_control =
        byte == 0xC2 && index + 1 < text.size() && static_cast<unsigned char>(text[index + 1]) < 0xA0;
    if (wide_control) byte = static_cast<unsigned char>(text[++index]);
    const std::string_view three = text.substr(index, 3);
    // U+202A to U+202E and U+2066 to U+2069 change the direction of the text.
    const bool turns = three.size() == 3 && ((three >= "\xE2\x80\xAA" && three <= "\xE2\x80\xAE") ||
                                             (three >= "\xE2\x81\xA6" && three <= "\xE2\x81\xA9"));
    if (turns) {
      safe += fmt::format("\\u{:04x}", 0x2000 + ((three[1] & 0x3F) << 6) + (three[2] & 0x3F));
      index += 2;
    } else if (wide_control || byte < 0x20 || byte == 0x7F) {
      safe += fmt::format("\\x{:02x}", byte);
    } else {
      safe += text[index];
    }
  }
  return safe;
}

void Page::line(const Line& spans) {
  static constexpr std::array kCodes = {"", "1", "2", "1;32", "1;31", "33", "36", "35", "34"};
  for (const Span& span : spans) {
    if (style_.colour && span.tone != Tone::plain) {
      text_ +=
          fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(span.tone)], printable(span.text));
    } else {
      text_ += printable(span.text);
    }
  }
  while (text_.ends_with(' ')) text_.pop_back();
  text_ += '\n';
}

void Page::heading(const std::string& text) {
  text_ += '\n';
  line({{text, Tone::strong}});
}

void Page::table(const std::vector<Line>& rows, std::size_t columns) {
  std::vector<std::size_t> widths(columns);
  for (const Line& row : rows) {
    for (std::size_t column = 0; column < std::min(columns, row.size()); ++column) {
      widths[column] = std::max(widths[column], row[column].text.size());
    }
  }
  for (Line row : rows) {
    for (std::size_t column = 0; column < std::min(columns, row.size()); ++column)
      row[column].text.resize(widths[column] + 2, ' ');
    row.insert(row.begin(), {"  "});
    line(row);
  }
}

std::size_t Page::shown_of(std::size_t count) const {
  constexpr std::size_t kMostRows = 20;
  return style_.everything ? count : std::min(count, kMostRows);
}

void Page::note_omitted(std::size_t count, std::string_view noun) {
  const std::size_t omitted = count - shown_of(count);
  if (omitted > 0)
    line({{fmt::format("  and {} (--full lists them)", counted(omitted, fmt::format("more {}", noun))),
           Tone::faint}});
}

}  // namespace kubestow::report
