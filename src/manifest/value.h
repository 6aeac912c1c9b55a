#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/source.h"

namespace kubestow::manifest {

// The type of a YAML or JSON value.
enum class ValueType : std::uint8_t { null, boolean, number, text, list, map };

// One YAML or JSON document as a flat array of entries. The reader that fills the tree owns the text that the
// entries point to. An alias shares its anchor's children, so a subtree is never copied.
struct Tree {
  using Index = std::uint32_t;
  static constexpr Index kNone = std::numeric_limits<Index>::max();

  // One value. The children of a map or list form a linked list through `first_child` and `next`.
  struct Entry {
    std::string_view key;
    std::string_view text;
    std::uint32_t line = 0;
    Index first_child = kNone;
    Index next = kNone;
    ValueType type = ValueType::null;
    bool merged = false;  // whether a `<<` key brought this field into its map
  };

  Index add(const Entry& entry) {
    entries.push_back(entry);
    return static_cast<Index>(entries.size() - 1);
  }
  // Appends `child` to the children of `parent`. `last` is the parent's last child so far, or kNone, and is
  // set to `child`.
  void link(Index parent, Index& last, Index child) {
    (last == kNone ? entries[parent].first_child : entries[last].next) = child;
    last = child;
  }

  std::shared_ptr<const std::string> file;
  std::vector<Entry> entries;

  // The faults that Value::faults_found_by() has collected so far. A missing field is identified by its
  // nearest ancestor and its key, and any other value by its index and an empty key.
  struct Faults {
    std::vector<InputError> errors;
    std::set<std::pair<Index, std::string>> places;
  };
  mutable Faults* faults = nullptr;
};

// A non-owning handle to one value in a Tree. Null and missing values are both "absent": they read as empty,
// zero or nullopt, so that lookups can be chained. Reading a value as the wrong type throws InputError with
// its line.
class Value {
 public:
  // An iterator over the children of a map or list.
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
  // The fields of a map or the items of a list, as a range.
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
  // Returns the source line. A missing value has the line of its nearest ancestor that is present.
  [[nodiscard]] std::uint32_t line() const { return entry().line; }
  [[nodiscard]] Source source() const { return {tree_->file, line()}; }

  // Looks up a field of a map, and returns an absent value if there is none. Of duplicate keys the last one
  // counts, as in kubectl.
  Value operator[](std::string_view key) const {
    Value found = *this;
    found.missing_ = true;
    found.key_ = key;
    if (type() != ValueType::map) {
      if (*this) reject_as_map();
      return found;
    }
    const Tree::Entry* const entries = tree_->entries.data();
    // This loop is in the header so that the compiler knows the length of a literal key when it compares.
    for (Tree::Index at = entry().first_child; at != Tree::kNone; at = entries[at].next) {
      if (entries[at].key == key) found = Value(*tree_, at);
    }
    return found;
  }
  // Follows a dotted path such as "a.b.c". A key may itself contain dots: at each level, the whole rest of
  // the path is tried as one key first.
  [[nodiscard]] Value at_path(std::string_view path) const;
  [[nodiscard]] Children items() const { return children(ValueType::list); }
  [[nodiscard]] Children fields() const { return children(ValueType::map); }

  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::string string() const { return std::string(text()); }
  // Returns the text, and throws InputError if it is absent or empty.
  [[nodiscard]] std::string required_string() const;
  [[nodiscard]] std::vector<std::string> strings() const;
  [[nodiscard]] bool boolean() const;
  // Returns any scalar as kubectl would write it in JSON, without quotes.
  [[nodiscard]] std::string scalar() const;
  [[nodiscard]] std::optional<double> real() const;
  [[nodiscard]] std::optional<std::int64_t> big_integer() const;
  // Returns nullopt if the value is absent. Throws InputError unless it is a whole number within the range.
  [[nodiscard]] std::optional<int> integer(int least = 0, int most = std::numeric_limits<int>::max()) const;
  // Works as integer(), but throws LimitError above kubestow's limit on replicas.
  [[nodiscard]] std::optional<int> replica_count(int least = 0) const;
  [[nodiscard]] int required_integer(int least, int most = std::numeric_limits<int>::max()) const;

  // Maps the text to its meaning in `options`, as for an enumerated field, and throws InputError for any
  // other text. List "" among the options to allow an absent value.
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
    reject_expecting("one of " + names);
    return options.begin()->second;
  }

  // Returns a vector with the result of `read` for each item of a list.
  template <typename Read>
  [[nodiscard]] auto map_items(Read read) const {
    std::vector<std::invoke_result_t<Read, Value>> results;
    for (const Value item : items()) results.push_back(read(item));
    return results;
  }

  // Records a fault for each field of this map that is not in `known`. A misspelt field would otherwise be
  // ignored silently.
  void warn_of_unknown_fields(std::initializer_list<std::string_view> known, Warnings& warnings) const;

  // These three throw InputError with the value's key and line; fail_past_limit() throws the subclass
  // LimitError. fail_expecting() quotes the start of the value, so it must not be used on a secret.
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_past_limit(const std::string& limit) const;
  [[noreturn]] void fail_expecting(const std::string& expected) const;
  // These two throw as fail() and fail_expecting() do, except within faults_found_by(). There they note the
  // fault and return, so the caller must be able to go on.
  void reject(const std::string& cause) const;
  void reject_expecting(const std::string& expected) const { reject(mismatch(expected)); }
  // Whether reject() has noted a fault of this value. A reader then skips the checks that depend on it.
  [[nodiscard]] bool is_rejected() const;
  // Calls `read`, and returns every fault that it finds in this value's document. While it runs, a faulty
  // value reads as a harmless one. Only a LimitError is passed on.
  [[nodiscard]] std::vector<InputError> faults_found_by(const std::function<void()>& read) const;

 private:
  [[nodiscard]] std::string mismatch(const std::string& expected) const;
  [[nodiscard]] InputError error(const std::string& cause) const;
  [[nodiscard]] const Tree::Entry& entry() const { return tree_->entries[index_]; }
  [[nodiscard]] Children children(ValueType container) const;
  void reject_as_map() const;
  // Returns whether the value is present and of this type. A value of another type is rejected.
  bool expect(ValueType wanted, const char* description) const;

  const Tree* tree_;
  Tree::Index index_;
  std::string_view key_;
  bool missing_ = false;
};

// A callback that receives each parsed document. The items of a List are passed before their document, each
// as soon as it is parsed, so that a large List is never held as one tree. Items passed early are left out of
// their document. The value is valid only until the call returns.
using DocumentSink = std::function<void(Value)>;

// Whether the value is a map with apiVersion and kind. Only such an item of a List can go to the sink early.
bool names_its_own_kind(Value item);

}  // namespace kubestow::manifest
