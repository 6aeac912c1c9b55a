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

namespace {

void append_line(std::string& text, const Line& spans, bool colour) {
  static constexpr std::array kCodes = {"", "1", "2", "1;32", "1;31", "33", "36", "35", "34", "2"};
  for (const Span& span : spans) {
    if (colour && span.tone != Tone::plain) {
      text +=
          fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(span.tone)], printable(span.text));
    } else {
      text += printable(span.text);
    }
  }
  while (text.ends_with(' ')) text.pop_back();
  text += '\n';
}

void append_table(std::string& text, std::vector<Line> rows, std::size_t columns, bool colour) {
  std::vector<std::size_t> widths(columns);
  for (const Line& row : rows) {
    for (std::size_t column = 0; column < std::min(columns, row.size()); ++column) {
      widths[column] = std::max(widths[column], row[column].text.size());
    }
  }
  for (Line& row : rows) {
    for (std::size_t column = 0; column < std::min(columns, row.size()); ++column)
      row[column].text.resize(widths[column] + 2, ' ');
    row.insert(row.begin(), {"  "});
    append_line(text, row, colour);
  }
}

}  // namespace

void Page::headline(Line spans) { blocks_.push_back({Block::Kind::headline, {std::move(spans)}}); }

void Page::line(Line spans) { blocks_.push_back({Block::Kind::line, {std::move(spans)}}); }

void Page::heading(std::string title) {
  blocks_.push_back({.kind = Block::Kind::heading, .title = std::move(title)});
}

void Page::topic(std::string title) {
  blocks_.push_back({.kind = Block::Kind::topic, .title = std::move(title)});
}

void Page::entry(std::vector<Facet> facets, const simulate::Verdict* verdict) {
  blocks_.push_back({.kind = Block::Kind::entry, .facets = std::move(facets), .verdict = verdict});
}

void Page::excerpt(const Source& source, std::string text) {
  blocks_.push_back({Block::Kind::excerpt, {Line{Span{std::move(text), Tone::plain, source}}}});
}

void Page::table(std::vector<Line> rows, std::size_t columns, std::string summary) {
  if (!rows.empty()) blocks_.push_back({Block::Kind::table, std::move(rows), columns, std::move(summary)});
}

std::string Page::text() && {
  std::string text;
  for (Block& block : blocks_) {
    switch (block.kind) {
      case Block::Kind::heading:
        text += '\n';
        append_line(text, {{block.title, Tone::strong}}, style_.colour);
        break;
      case Block::Kind::headline:
      case Block::Kind::line:
        append_line(text, block.rows[0], style_.colour);
        break;
      case Block::Kind::excerpt:
        if (const Span& shown = block.rows[0][0]; !shown.text.empty())
          append_line(text, {{fmt::format("{:>6} | ", shown.source.line), Tone::faint}, shown},
                      style_.colour);
        break;
      case Block::Kind::table:
        append_table(text, std::move(block.rows), block.columns, style_.colour);
        break;
      case Block::Kind::topic:
      case Block::Kind::entry:
        break;
    }
  }
  return text;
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
