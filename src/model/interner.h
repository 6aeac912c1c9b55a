#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <memory>
#include <utility>

namespace kubestow::inline model {

// Hands out one shared copy of each distinct value.
template <typename T>
class Interner {
 public:
  std::shared_ptr<const T> intern(T value) {
    // Replicas tend to arrive together, and comparing is cheaper than hashing.
    if (last_ && *last_ == value) return last_;
    last_ = *values_.insert(std::make_shared<const T>(std::move(value))).first;
    return last_;
  }

  // Frees the values that nothing else refers to, so that a long-lived interner does not grow without bound.
  void forget_unused() {
    absl::erase_if(values_, [](const Pointer& value) { return value.use_count() == 1; });
  }

 private:
  using Pointer = std::shared_ptr<const T>;
  struct Hash {
    std::size_t operator()(const Pointer& value) const { return absl::Hash<T>{}(*value); }
  };
  struct Equal {
    bool operator()(const Pointer& a, const Pointer& b) const { return *a == *b; }
  };

  absl::flat_hash_set<Pointer, Hash, Equal> values_;
  Pointer last_;
};

}  // namespace kubestow::inline model
