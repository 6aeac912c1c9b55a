#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "advise/finding.h"

namespace kubestow::report {

using SourceTexts = std::map<std::string, std::string>;

// Cut off where a field begins that may hold a secret, such as `env`, and after what may be the rest of one.
std::string without_secrets(std::string_view line);

// The parts of the input that are fit to be shown beside findings. Each file is split into lines once.
class Excerpts {
 public:
  explicit Excerpts(const SourceTexts& texts) : texts_(texts) {}

  // Empty if there is none.
  std::string line_of(const advise::Finding& finding);
  // By number, the lines nearby above it that open the YAML maps which it is in. They hold keys, and no
  // value.
  std::map<std::uint32_t, std::string> keys_above(const Source& source);

 private:
  // Empty unless the file has that line.
  std::span<const std::string_view> lines_up_to(const Source& source);

  const SourceTexts& texts_;
  std::map<std::string, std::vector<std::string_view>> lines_;
};

}  // namespace kubestow::report
