#pragma once

#include <cstddef>
#include <cstdint>

// What kubestow refuses to go past. docs/input.md lists these for users.
namespace kubestow::inline model::limit {

inline constexpr std::size_t kFileBytes = std::size_t{2} << 30;
inline constexpr int kNesting = 200;
inline constexpr std::size_t kValuesAddedByAliases = 2'000'000;  // per file
inline constexpr std::size_t kTextBytesPerValue = 32;            // so that long text counts as many of them
inline constexpr int kReplicas = 1'000'000;                      // also for all missing replicas together
inline constexpr int kAssumedNodes = 100'000;
inline constexpr std::int64_t kRequestAmount = std::int64_t{1} << 50;
inline constexpr int kPluginWeight = 1'000'000;

}  // namespace kubestow::inline model::limit
