#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kubestow::inline model {

// A hashable view of a std::optional, for use in AbslHashValue. Debian's Abseil cannot hash an optional
// itself.
template <typename T>
struct HashedOptional {
  const std::optional<T>& optional;

  template <typename H>
  friend H AbslHashValue(H hash, const HashedOptional& wrapper) {
    if (!wrapper.optional) return H::combine(std::move(hash), false);
    return H::combine(std::move(hash), *wrapper.optional, true);
  }
};

template <typename T>
HashedOptional<T> hashed(const std::optional<T>& optional) {
  return {optional};
}

// A hash that is the same on every run and machine, unlike absl::Hash, so the output may depend on it.
inline std::uint64_t stable_hash(std::string_view text, std::uint64_t seed = 0) {
  constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  std::uint64_t hash = (seed + 1) * kOddMultiplier;
  for (const char byte : text) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * kOddMultiplier;
    hash ^= hash >> 29;
  }
  return hash;
}
// Folds a number into a hash. The result is also the same on every run and machine.
inline std::uint64_t stable_mix(std::uint64_t hash, std::uint64_t number) {
  hash = (hash ^ (number + 0x9E3779B97F4A7C15)) * 0xBF58476D1CE4E5B9;
  return (hash ^ (hash >> 31)) * 0x94D049BB133111EB + 1;
}

}  // namespace kubestow::inline model
