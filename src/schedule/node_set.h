#pragma once

#include <absl/container/inlined_vector.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/ids.h"

namespace kubestow::schedule {

// A bitset of nodes. Sets of different lengths combine freely: missing words are zero.
class NodeSet {
 public:
  static constexpr std::size_t kWordBits = 64;

  // Returns an empty set that need not reallocate for the first `nodes` ids.
  static NodeSet with_room_for(std::size_t nodes) {
    NodeSet set;
    set.words_.reserve((nodes + kWordBits - 1) / kWordBits);
    return set;
  }

  [[nodiscard]] bool contains(NodeId node) const {
    return word_of(node) < words_.size() && (words_[word_of(node)] & bit_of(node)) != 0;
  }
  void insert(NodeId node) {
    if (word_of(node) >= words_.size()) words_.resize(word_of(node) + 1);
    words_[word_of(node)] |= bit_of(node);
  }
  void erase(NodeId node) {
    if (word_of(node) < words_.size()) words_[word_of(node)] &= ~bit_of(node);
  }
  void set(NodeId node, bool member) { member ? insert(node) : erase(node); }
  // Keeps the memory for reuse, which InlinedVector::clear() does not.
  void clear() { words_.erase(words_.begin(), words_.end()); }

  NodeSet& operator&=(const NodeSet& other);
  NodeSet& operator|=(const NodeSet& other);
  NodeSet& operator-=(const NodeSet& other);

  // How much of one set lies in another.
  enum class Overlap : std::uint8_t { none, some, all };
  // Returns how much of this set lies in `other`. The result is `none` if this set is empty.
  [[nodiscard]] Overlap overlap(const NodeSet& other) const;
  [[nodiscard]] bool intersects(const NodeSet& other) const;
  [[nodiscard]] bool empty() const { return !intersects(*this); }
  [[nodiscard]] int size() const;

  // Visits the nodes in the order of their ids. `visit` may erase the node that it is given.
  template <typename Visit>
  void for_each(Visit visit) const {
    static_cast<void>(find_first([&](NodeId node) {
      visit(node);
      return false;
    }));
  }
  template <typename Predicate>
  [[nodiscard]] std::optional<NodeId> find_first(Predicate predicate) const {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        if (predicate(lowest(word, bits))) return lowest(word, bits);
      }
    }
    return std::nullopt;
  }
  [[nodiscard]] std::vector<NodeId> to_vector() const;

  [[nodiscard]] std::span<const std::uint64_t> words() const { return {words_.data(), words_.size()}; }
  [[nodiscard]] std::span<std::uint64_t> words() { return {words_.data(), words_.size()}; }

 private:
  static NodeId lowest(std::size_t word, std::uint64_t bits) {
    return static_cast<NodeId>(word * kWordBits + static_cast<std::size_t>(std::countr_zero(bits)));
  }
  static std::size_t word_of(NodeId node) { return index_of(node) / kWordBits; }
  static std::uint64_t bit_of(NodeId node) { return std::uint64_t{1} << (index_of(node) % kWordBits); }

  // A set for a cluster of up to 384 nodes needs no allocation.
  absl::InlinedVector<std::uint64_t, 6> words_;
};

}  // namespace kubestow::schedule
