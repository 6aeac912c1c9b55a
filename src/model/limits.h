#pragma once

#include <cstddef>
#include <cstdint>

// The limits past which kubestow refuses its input. docs/input.md lists them for users.
namespace kubestow::inline model::limit {

inline constexpr std::size_t kFileBytes = std::size_t{2} << 30;
inline constexpr int kNesting = 200;
// The most values that expanding YAML aliases may add to one file.
inline constexpr std::size_t kValuesAddedByAliases = 2'000'000;
// For the limit on aliases, a long string counts as one more value for each this many bytes.
inline constexpr std::size_t kTextBytesPerValue = 32;
// The limit applies to each workload, and also to all missing replicas together.
inline constexpr int kReplicas = 1'000'000;
inline constexpr int kAssumedNodes = 100'000;
inline constexpr std::int64_t kRequestAmount = std::int64_t{1} << 50;
inline constexpr int kPluginWeight = 1'000'000;

// Kubernetes has the same limit on the length of a device selector.
inline constexpr std::size_t kSelectorBytes = 10 << 10;
inline constexpr int kSelectorDepth = 64;

}  // namespace kubestow::inline model::limit
