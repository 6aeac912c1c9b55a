#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "advise/finding.h"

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

  // Returns the finding's line without what may be secret, or an empty string if there is nothing to show.
  std::string line_of(const advise::Finding& finding);
  // Returns, by line number, the nearby lines above `source` that open the YAML maps which enclose it. Those
  // lines have only a key, and no value.
  std::map<std::uint32_t, std::string> keys_above(const Source& source);

 private:
  // Returns the file's lines up to and including that of `source`, or none if the file has no such line.
  std::span<const std::string_view> lines_up_to(const Source& source);

  const SourceTexts& texts_;
  std::map<std::string, std::vector<std::string_view>> lines_;
};

}  // namespace kubestow::report
