#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/source.h"

namespace kubestow::manifest {

enum class ValueType : std::uint8_t { null, boolean, number, text, list, map };

// One YAML or JSON document as a flat array. The readers fill it and own the text that it points to.
// An alias shares its anchor's children, so aliases take no room.
struct Tree {
  using Index = std::uint32_t;
  static constexpr Index kNone = std::numeric_limits<Index>::max();

  struct Entry {
    std::string_view key;
    std::string_view text;
    std::uint32_t line = 0;
    Index first_child = kNone;
    Index next = kNone;
    ValueType type = ValueType::null;
    bool merged = false;
  };

  Index add(const Entry& entry) {
    entries.push_back(entry);
    return static_cast<Index>(entries.size() - 1);
  }
  // `last` is the parent's latest child, or kNone, and is advanced.
  void link(Index parent, Index& last, Index child) {
    (last == kNone ? entries[parent].first_child : entries[last].next) = child;
    last = child;
  }

  std::shared_ptr<const std::string> file;
  std::vector<Entry> entries;
};

// A position in a Tree. Null and missing values are both "absent": they read as empty, so that paths
// can be chained. Reading a value as the wrong type throws InputError with its line.
class Value {
 public:
  class Iterator {
   public:
    Iterator(const Tree* tree, Tree::Index index) : tree_(tree), index_(index) {}
    Value operator*() const { return {*tree_, index_}; }
    Iterator& operator++() {
      index_ = tree_->entries[index_].next;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Tree* tree_;
    Tree::Index index_;
  };
  struct Children {
    Iterator first;
    Iterator last;
    [[nodiscard]] Iterator begin() const { return first; }
    [[nodiscard]] Iterator end() const { return last; }
    [[nodiscard]] bool empty() const { return first == last; }
  };

  Value(const Tree& tree, Tree::Index index) : tree_(&tree), index_(index), key_(tree.entries[index].key) {}

  [[nodiscard]] ValueType type() const { return missing_ ? ValueType::null : entry().type; }
  explicit operator bool() const { return type() != ValueType::null; }
  [[nodiscard]] std::string_view key() const { return key_; }
  // Whether a `<<` key brought this field into its map.
  [[nodiscard]] bool merged() const { return entry().merged; }
  // A missing value has the line of the nearest value that is there.
  [[nodiscard]] std::uint32_t line() const { return entry().line; }
  [[nodiscard]] Source source() const { return {tree_->file, line()}; }

  // Of duplicate keys the last one counts, as in kubectl.
  Value operator[](std::string_view key) const {
    Value found = *this;
    found.missing_ = true;
    found.key_ = key;
    if (type() != ValueType::map) {
      if (*this) fail_expecting_map();
      return found;
    }
    const Tree::Entry* const entries = tree_->entries.data();
    // Inline, so that the comparison is with a key whose length is known.
    for (Tree::Index at = entry().first_child; at != Tree::kNone; at = entries[at].next) {
      if (entries[at].key == key) found = Value(*tree_, at);
    }
    return found;
  }
  // Follows "a.b.c". A key may itself contain dots.
  [[nodiscard]] Value at_path(std::string_view path) const;
  [[nodiscard]] Children items() const { return children(ValueType::list); }
  [[nodiscard]] Children fields() const { return children(ValueType::map); }

  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::string string() const { return std::string(text()); }
  [[nodiscard]] std::string required_string() const;
  [[nodiscard]] std::vector<std::string> strings() const;
  [[nodiscard]] bool boolean() const;
  // Any scalar as kubectl would write it in JSON, without quotes.
  [[nodiscard]] std::string scalar() const;
  [[nodiscard]] std::optional<double> real() const;
  [[nodiscard]] std::optional<std::int64_t> big_integer() const;
  [[nodiscard]] std::optional<int> integer(int least = 0, int most = std::numeric_limits<int>::max()) const;
  [[nodiscard]] std::optional<int> replica_count(int least = 0) const;
  [[nodiscard]] int required_integer(int least, int most = std::numeric_limits<int>::max()) const;

  // The meaning of one of a fixed set of words. List "" to allow an absent value.
  template <typename T>
  [[nodiscard]] T choice(std::initializer_list<std::pair<std::string_view, T>> options) const {
    const std::string_view word = text();
    for (const auto& [name, meaning] : options) {
      if (name == word) return meaning;
    }
    std::string names;
    for (const auto& option : options) {
      if (!option.first.empty()) names.append(names.empty() ? "" : ", ").append(option.first);
    }
    fail_expecting("one of " + names);
  }

  template <typename Read>
  [[nodiscard]] auto map_items(Read read) const {
    std::vector<std::invoke_result_t<Read, Value>> results;
    for (const Value item : items()) results.push_back(read(item));
    return results;
  }

  // A misspelled field would otherwise be dropped without a word.
  void warn_of_unknown_fields(std::initializer_list<std::string_view> known, Warnings& warnings) const;

  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_past_limit(const std::string& limit) const;
  [[noreturn]] void fail_expecting(const std::string& expected) const;

 private:
  [[nodiscard]] const Tree::Entry& entry() const { return tree_->entries[index_]; }
  [[nodiscard]] Children children(ValueType container) const;
  [[noreturn]] void fail_expecting_map() const;
  void expect(ValueType wanted, const char* description) const;

  const Tree* tree_;
  Tree::Index index_;
  std::string_view key_;
  bool missing_ = false;
};

// Receives each document, and before it each item of a List as soon as that is read, so that a large
// List is never in memory whole. Items given early are left out of their document. The value dies
// when the call returns.
using DocumentSink = std::function<void(Value)>;

// Whether a List's item can be given to the sink early: it says for itself what it is.
bool names_its_own_kind(Value item);

}  // namespace kubestow::manifest
