#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/phrases.h"

namespace kubestow::report {

enum class Tone : std::uint8_t { plain, strong, faint, good, bad, caution, cyan, magenta, blue };

struct Span {
  std::string text;
  Tone tone = Tone::plain;
};
using Line = std::vector<Span>;

// Spells out control characters, so that a name from the input cannot drive the terminal.
std::string printable(std::string_view text);

struct PageStyle {
  bool colour = false;
  bool everything = false;  // do not shorten long lists
};

// Text for a person. All of it passes through printable().
class Page {
 public:
  explicit Page(PageStyle style) : style_(style) {}

  void line(const Line& spans);
  void heading(const std::string& text);
  // Indented, with aligned columns. A cell is one span; spans beyond `columns` follow without gaps.
  void table(const std::vector<Line>& rows, std::size_t columns);

  // A heading and a table with a row for each item that is shown. Nothing if there is no item.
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
  // How many items of a list to show, and the line that stands for the rest.
  [[nodiscard]] std::size_t shown_of(std::size_t count) const;
  void note_omitted(std::size_t count, std::string_view noun);

  std::string text() && { return std::move(text_); }

 private:
  PageStyle style_;
  std::string text_;
};

}  // namespace kubestow::report
