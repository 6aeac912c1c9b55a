#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kubestow::manifest {

// Where a YAML or JSON value is written, in bytes.
struct Written {
  enum class Kind : std::uint8_t { scalar, alias, list, map };

  Kind kind{};
  bool flow = false;           // a list or map in brackets
  char quote = 0;              // around a scalar
  bool ends_in_lines = false;  // in a | or > scalar, which a line added below would change
  std::size_t begin = 0;
  std::size_t end = 0;            // of its last token, so without a comment that follows
  std::string text;               // of a scalar
  std::vector<Written> children;  // in a map, keys and values take turns

  // The position of the last such key among the children; their number if there is none.
  [[nodiscard]] std::size_t find_key(std::string_view key) const;
  // Empty unless the key has a scalar.
  [[nodiscard]] std::string text_at(std::string_view key) const;
};

// The documents of a text that the YAML reader has accepted. Empty if it is not UTF-8, or not one YAML
// stream.
std::vector<Written> find_spans(std::string_view text);

}  // namespace kubestow::manifest
