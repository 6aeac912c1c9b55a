#include "model/source.h"

namespace kubestow {

std::string Source::cite(const std::string& text) const {
  if (!file) return text;
  return *file + (line > 0 ? ":" + std::to_string(line) : "") + ": " + text;
}

std::uint32_t FieldLines::find(PlacementField field, std::size_t nth) const {
  for (const Entry& entry : entries_) {
    if (entry.field == field && nth-- == 0) return entry.line;
  }
  return 0;
}

void Warnings::add(const Source& source, const std::string& message) {
  if (seen_.insert(message).second) cited_.push_back(source.cite(message));
}

}  // namespace kubestow
