#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/hashing.h"

namespace kubestow::inline model {

// The `effect` of a taint or a toleration.
enum class TaintEffect : std::uint8_t { no_schedule, prefer_no_schedule, no_execute };

inline constexpr std::string_view kCordonTaintKey = "node.kubernetes.io/unschedulable";
// Cluster Autoscaler's taint for a node that is being removed. kubestow uses the same key, because load
// balancers and kube-proxy know it and stop sending traffic.
inline constexpr const char* kDeletionTaintKey = "ToBeDeletedByClusterAutoscaler";
inline constexpr std::string_view kUnreachableTaintKey = "node.kubernetes.io/unreachable";
inline constexpr std::string_view kNoAddressesTaintKey = "kubestow.dev/no-addresses";

// One entry of a node's `spec.taints`.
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

// One entry of a pod's `spec.tolerations`.
struct Toleration {
  std::string key;                    // empty for any key
  std::optional<std::string> value;   // unset for any value, which is the operator Exists
  std::optional<TaintEffect> effect;  // unset for any effect
  bool expires = false;               // whether it has `tolerationSeconds`

  bool operator==(const Toleration&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Toleration& toleration) {
    return H::combine(std::move(hash), toleration.key, hashed(toleration.value), hashed(toleration.effect));
  }
};

bool tolerates(std::span<const Toleration> tolerations, const Taint& taint);

// Whether the taint keeps a pod with these tolerations off its node. A PreferNoSchedule taint never does, as
// it only lowers the node's score.
bool repels(const Taint& taint, std::span<const Toleration> tolerations);

}  // namespace kubestow::inline model
