#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/source.h"
#include "schedule/resource_table.h"

namespace kubestow::schedule {

// What users see as a stuck pod's blockers.
enum class BlockerRule : std::uint8_t {
  resources,
  pod_limit,
  addresses,
  node_selector,
  taint,
  cordoned,
  ports,
  volume,
  spread,
  affinity,
  anti_affinity,
  gated,
  quota,
  group_limit,
};

std::string_view name_of(BlockerRule rule);

// Each reason for which kube-scheduler turns a node down.
enum class ReasonCode : std::uint8_t {
#define FILTER(make)
#define REASON(name, ...) name,
#include "schedule/filters/filters.def"
};

struct Reason {
  ReasonCode code{};
  ResourceId resource{};  // for the two resource reasons

  auto operator<=>(const Reason&) const = default;
};

// Why one filter turns one node down. Empty if it does not.
using Reasons = absl::InlinedVector<Reason, 3>;

// kube-scheduler's own words.
std::string text_of(const Reason& reason, const ResourceTable& resources);
// The same words, made to follow a subject such as "2 of 3 nodes".
std::string predicate_of(const Reason& reason, const ResourceTable& resources);
BlockerRule rule_of(ReasonCode code);
// False if evicting pods from the node could not help.
bool preemption_may_help(const Reasons& reasons);

// A pod that is turned down before any node is looked at.
struct PreFilterReason {
  BlockerRule rule{};
  std::string text;  // kube-scheduler's own words
  std::string detail;
};

}  // namespace kubestow::schedule
