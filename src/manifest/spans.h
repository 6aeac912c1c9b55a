#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kubestow::manifest {

// A node of a YAML or JSON syntax tree, with the range of bytes that it takes up in the text.
struct SyntaxNode {
  enum class Kind : std::uint8_t { scalar, alias, list, map };

  Kind kind{};
  bool flow = false;  // whether a list or map is written in brackets
  char quote = 0;     // the quotation mark around a scalar, or 0
  // Whether the value ends in a `|` or `>` block scalar, whose content a line added below it would change.
  bool ends_in_block_scalar = false;
  std::size_t begin = 0;
  std::size_t end = 0;               // the end of the last token, before any comment
  std::string text;                  // a scalar's value
  std::vector<SyntaxNode> children;  // in a map, keys and values alternate

  // Returns the index in `children` of the last key with this text, or children.size() if there is none.
  [[nodiscard]] std::size_t find_key(std::string_view key) const;
  // Returns the scalar under this key, or an empty string if the key is missing or its value is no scalar.
  [[nodiscard]] std::string text_at(std::string_view key) const;
};

// Returns the syntax tree of each document. The text must already have been accepted by the reader, which
// enforces the nesting limit. The result is empty if the text is not UTF-8, or is not one YAML stream.
std::vector<SyntaxNode> find_spans(std::string_view text);

}  // namespace kubestow::manifest
