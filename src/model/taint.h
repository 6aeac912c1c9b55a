#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/hashing.h"

namespace kubestow::inline model {

enum class TaintEffect : std::uint8_t { no_schedule, prefer_no_schedule, no_execute };

inline constexpr std::string_view kCordonTaintKey = "node.kubernetes.io/unschedulable";
inline constexpr std::string_view kUnreachableTaintKey = "node.kubernetes.io/unreachable";
inline constexpr std::string_view kNoAddressesTaintKey = "kubestow.dev/no-addresses";

struct Taint {
  std::string key;
  std::string value;
  TaintEffect effect = TaintEffect::no_schedule;

  bool operator==(const Taint&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Taint& taint) {
    return H::combine(std::move(hash), taint.key, taint.value, taint.effect);
  }
};

struct Toleration {
  std::string key;                    // empty: any key
  std::optional<std::string> value;   // empty: any value, which is the operator Exists
  std::optional<TaintEffect> effect;  // empty: any effect
  bool expires = false;               // it has tolerationSeconds

  bool operator==(const Toleration&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Toleration& toleration) {
    return H::combine(std::move(hash), toleration.key, hashed(toleration.value), hashed(toleration.effect));
  }
};

bool tolerates(std::span<const Toleration> tolerations, const Taint& taint);

// Whether the taint keeps such a pod off its node, rather than only making the node less attractive.
bool repels(const Taint& taint, std::span<const Toleration> tolerations);

}  // namespace kubestow::inline model
