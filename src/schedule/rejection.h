#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/source.h"
#include "schedule/resource_table.h"

namespace kubestow {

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
  not_named,
  cordoned,
  taint,
  enforced_node_affinity,
  node_affinity,
  ports,
  too_many_pods,
  resource_in_use,
  resource_too_small,
  disk_in_use,
  exclusive_claim_in_use,
  volume_limit,
  volume_affinity,
  no_volume_to_bind,
  no_storage_capacity,
  volume_zone,
  spread_label_missing,
  spread_skew,
  pod_affinity,
  pod_anti_affinity,
  repelled_by_bound_pod,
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

}  // namespace kubestow
