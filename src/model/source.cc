#include "model/source.h"

#include <algorithm>

#include "model/hashing.h"

namespace kubestow::inline model {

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

void FieldLines::add(PlacementField field, std::string_view name, std::uint32_t line) {
  entries_.push_back({field, static_cast<std::uint16_t>(stable_hash(name)), line});
}

std::uint32_t FieldLines::find_named(PlacementField field, std::string_view name) const {
  const auto hash = static_cast<std::uint16_t>(stable_hash(name));
  const auto entry = std::ranges::find_if(
      entries_, [&](const Entry& each) { return each.field == field && each.name_hash == hash; });
  return entry != entries_.end() ? entry->line : 0;
}

void Warnings::add(const Source& source, const std::string& message) {
  if (seen_.insert(message).second) cited_.push_back(source.cite(message));
}

void Warnings::add_fault(FieldFault fault) {
  add(fault.source, fault.message);
  faults_.push_back(std::move(fault));
}

void Warnings::add_all(const Warnings& others) {
  for (const std::string& cited : others.cited_) {
    if (std::find(cited_.begin(), cited_.end(), cited) == cited_.end()) cited_.push_back(cited);
  }
}

}  // namespace kubestow::inline model
