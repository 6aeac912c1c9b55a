#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/source.h"

namespace kubestow::report {

// The text of each input file, by path.
using SourceTexts = std::map<std::string, std::string>;

// Returns the line cut off after the key of a field that may hold a secret, such as `env`. If the line begins
// inside a flow-style list or map from an earlier line, that part is left out too.
std::string without_secrets(std::string_view line);

// Supplies the lines of the input that are safe to show beside findings. Each file is split into lines at
// most once. The texts must outlive this object.
class Excerpts {
 public:
  explicit Excerpts(const SourceTexts& texts) : texts_(texts) {}

  // Makes line_at() cut that line off after the key of an unknown field, whose value could be a secret. An
  // empty `field` hides nothing.
  void hide_value(const Source& source, const std::string& field);
  // Returns the line without what may be secret, or an empty string if there is nothing to show.
  std::string line_at(const Source& source);
  // Returns, by line number, that line with the keys that enclose it and the fields that belong to it. Only
  // the fields that are known to be about placement are shown.
  std::map<std::uint32_t, std::string> lines_around(const Source& source);

 private:
  // Returns the file's lines up to and including line `last`, or all of them if it has fewer.
  std::span<const std::string_view> lines_of(const Source& source, std::size_t last);

  const SourceTexts& texts_;
  std::map<std::string, std::vector<std::string_view>> lines_;
  std::multimap<std::pair<std::string, std::size_t>, std::string> hidden_fields_;  // by file and line
};

}  // namespace kubestow::report
