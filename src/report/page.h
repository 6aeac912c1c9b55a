#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/phrases.h"
#include "model/source.h"

namespace kubestow::simulate {
struct Verdict;
}

namespace kubestow::report {

// The style of a piece of text, which becomes an ANSI code or a CSS class. A row of a table whose first span
// is a `header` names the columns.
enum class Tone : std::uint8_t { plain, strong, faint, good, bad, caution, cyan, magenta, blue, header };

// How much of something is in use, and how much more of it a plan takes.
struct Gauge {
  std::int64_t used = 0;
  std::int64_t planned = 0;
  std::int64_t whole = 0;
};

// A piece of text in one tone.
struct Span {
  std::string text;
  Tone tone = Tone::plain;
  Source source;               // the line that the text cites, to which HTML links it
  std::optional<Gauge> gauge;  // which HTML draws beside the text
};
using Line = std::vector<Span>;

// A value by which the HTML report can filter a list, such as a finding's severity.
struct Facet {
  std::string name;
  std::string value;
};

// One part of a Page. Each kind is described at the method of Page that writes it.
struct Block {
  enum class Kind : std::uint8_t { headline, heading, topic, entry, line, excerpt, table };

  Kind kind{};
  std::vector<Line> rows;
  std::size_t columns = 0;
  std::string title;
  std::vector<Facet> facets;
  const simulate::Verdict* verdict = nullptr;
};

// Escapes control characters and bidirectional overrides, so that a name from the input cannot drive the
// terminal.
std::string printable(std::string_view text);

// The user's options for text output.
struct PageStyle {
  bool colour = false;
  bool everything = false;  // whether to show long lists in full (--full)
  bool is_html = false;     // whether the page is for a browser, which can filter and fold what is long
};
inline constexpr PageStyle kHtmlStyle = {.everything = true, .is_html = true};

// What a command has to say, as a list of blocks. The terminal and the HTML report both show these blocks, so
// whatever is written here appears in both.
class Page {
 public:
  explicit Page(PageStyle style) : style_(style) {}

  // Writes the sentence that sums the result up, which HTML shows first.
  void headline(Line spans);
  void line(Line spans);
  void heading(std::string title);
  // Works as heading(), for a heading that only HTML shows.
  void topic(std::string title);
  // Begins an item of a list, which lasts until the next entry, heading or topic. The terminal shows nothing
  // for it. HTML can step through the trace of the verdict, which must outlive the page.
  void entry(std::vector<Facet> facets = {}, const simulate::Verdict* verdict = nullptr);
  // Writes a line of the input, if `text` is not empty. HTML shows it among the lines around it.
  void excerpt(const Source& source, std::string text);
  // Writes indented rows. The first `columns` spans of each row are aligned cells, and any further spans
  // follow without gaps. HTML folds a table that has a `summary` away under it.
  void table(std::vector<Line> rows, std::size_t columns, std::string summary = "");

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
    table(std::move(rows), columns);
    note_omitted(items.size(), noun);
  }

  [[nodiscard]] bool shows_everything() const { return style_.everything; }
  [[nodiscard]] bool is_html() const { return style_.is_html; }
  // Returns how many items to show of a list of `count`.
  [[nodiscard]] std::size_t shown_of(std::size_t count) const;
  // Writes a line that says how many of the `count` items were left out, if any were.
  void note_omitted(std::size_t count, std::string_view noun);

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  // Returns the page for the terminal. All its text passes through printable().
  std::string text() &&;

 private:
  PageStyle style_;
  std::vector<Block> blocks_;
};

}  // namespace kubestow::report
