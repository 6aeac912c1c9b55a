#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kubestow::inline model {

// A small map with string keys. It iterates in key order, so equal maps hash and print alike.
template <typename Mapped>
class SortedMap {
 public:
  using Entry = std::pair<std::string, Mapped>;

  SortedMap() = default;
  SortedMap(std::initializer_list<Entry> entries) {
    for (const auto& [key, value] : entries) set(key, value);
  }

  [[nodiscard]] const Mapped* find(std::string_view key) const {
    const auto at = lower_bound(key);
    return at != entries_.end() && at->first == key ? &at->second : nullptr;
  }
  [[nodiscard]] bool contains(std::string_view key) const { return find(key) != nullptr; }
  [[nodiscard]] Mapped value_or(std::string_view key, Mapped fallback = {}) const {
    const Mapped* value = find(key);
    return value != nullptr ? *value : fallback;
  }

  Mapped& operator[](std::string_view key) {
    auto at = entries_.begin() + (lower_bound(key) - entries_.cbegin());
    if (at == entries_.end() || at->first != key) at = entries_.emplace(at, key, Mapped{});
    return at->second;
  }
  void set(std::string_view key, Mapped value) { (*this)[key] = std::move(value); }
  void set_if_absent(std::string_view key, Mapped value) {
    if (!contains(key)) set(key, std::move(value));
  }
  void override_with(const SortedMap& other) {
    for (const auto& [key, value] : other) set(key, value);
  }
  void fill_gaps_from(const SortedMap& other) {
    for (const auto& [key, value] : other) set_if_absent(key, value);
  }
  template <typename Predicate>
  void erase_if(Predicate predicate) {
    std::erase_if(entries_, predicate);
  }
  void erase(std::string_view key) {
    erase_if([key](const Entry& entry) { return entry.first == key; });
  }

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

  bool operator==(const SortedMap&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const SortedMap& map) {
    return H::combine(std::move(hash), map.entries_);
  }

 private:
  [[nodiscard]] auto lower_bound(std::string_view key) const {
    return std::partition_point(entries_.cbegin(), entries_.cend(),
                                [key](const Entry& entry) { return entry.first < key; });
  }

  std::vector<Entry> entries_;
};

}  // namespace kubestow::inline model
