#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/source.h"
#include "schedule/resource_table.h"

namespace kubestow::schedule {

// What users see as a stuck pod's blockers.
enum class Rule : std::uint8_t {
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

std::string_view name_of(Rule rule);

// Each reason for which kube-scheduler turns a node down.
enum class Reason : std::uint8_t {
#define FILTER(add)
#define REASON(name, ...) name,
#include "schedule/filters/filters.def"
};

struct Cause {
  Reason reason{};
  ResourceId resource{};  // for the two resource reasons

  auto operator<=>(const Cause&) const = default;
};

// Why one filter turns one node down. Empty if it does not.
using Rejection = absl::InlinedVector<Cause, 3>;

// kube-scheduler's own words.
std::string text_of(const Cause& cause, const ResourceTable& resources);
Rule rule_of(Reason reason);
// False if evicting pods from the node could not help.
bool preemption_may_help(const Rejection& rejection);

// A pod that is turned down before any node is looked at.
struct Refusal {
  Rule rule{};
  std::string text;  // kube-scheduler's own words
  std::string detail;
};

}  // namespace kubestow::schedule
