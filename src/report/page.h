#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/phrases.h"

namespace kubestow::report {

// The style of a piece of terminal text. Page turns it into an ANSI code if colour is on.
enum class Tone : std::uint8_t { plain, strong, faint, good, bad, caution, cyan, magenta, blue };

// A piece of text in one tone.
struct Span {
  std::string text;
  Tone tone = Tone::plain;
};
using Line = std::vector<Span>;

// Escapes control characters and bidirectional overrides, so that a name from the input cannot drive the
// terminal.
std::string printable(std::string_view text);

// The user's options for text output.
struct PageStyle {
  bool colour = false;
  bool everything = false;  // whether to show long lists in full (--full)
};

// Builds a report for the terminal. All its text passes through printable().
class Page {
 public:
  explicit Page(PageStyle style) : style_(style) {}

  void line(const Line& spans);
  void heading(const std::string& text);
  // Writes indented rows. The first `columns` spans of each row are aligned cells, and any further spans
  // follow without gaps.
  void table(const std::vector<Line>& rows, std::size_t columns);

  // Writes a heading and a table with a row for each item that is shown, or nothing if there are no items.
  // `noun` names an item in the note about those left out.
  template <typename Item, typename MakeRow>
  void section(const std::string& title, const std::vector<Item>& items, std::string_view noun,
               std::size_t columns, MakeRow make_row) {
    if (items.empty()) return;
    std::vector<Line> rows;
    for (std::size_t index = 0; index < shown_of(items.size()); ++index)
      rows.push_back(make_row(items[index]));
    heading(title);
    table(rows, columns);
    note_omitted(items.size(), noun);
  }

  [[nodiscard]] bool shows_everything() const { return style_.everything; }
  // Returns how many items to show of a list of `count`.
  [[nodiscard]] std::size_t shown_of(std::size_t count) const;
  // Writes a line that says how many of the `count` items were left out, if any were.
  void note_omitted(std::size_t count, std::string_view noun);

  std::string text() && { return std::move(text_); }

 private:
  PageStyle style_;
  std::string text_;
};

}  // namespace kubestow::report
