#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/pod.h"
#include "schedule/resource_table.h"

namespace kubestow::schedule {

class Cluster;

// The categories under which users see the reasons that a pod is pending.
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
  admission,
  order,
  device,
  unmodelled,
  reported,
};

std::string_view name_of(BlockerRule rule);
BlockerRule rule_of(PodBlocker::Kind kind);

// The reasons for which kube-scheduler's filters reject a node.
enum class ReasonCode : std::uint8_t {
#define FILTER(...)
#define REASON(name, ...) name,
#include "schedule/filters/filters.def"
};

// One reason why a filter rejects a node.
struct Reason {
  ReasonCode code{};
  ResourceId resource{};    // the resource, for `resource_in_use` and `resource_too_small`
  std::uint16_t index = 0;  // for `driver_not_installed`, into Storage::drivers_required_on_node

  auto operator<=>(const Reason&) const = default;
};

// The reasons why a node is rejected. The list is empty if the node passes.
using Reasons = absl::InlinedVector<Reason, 3>;

// Returns the reason in kube-scheduler's own words.
std::string text_of(const Reason& reason, const Cluster& cluster);
// Returns kube-scheduler's words in a form that can be appended to a subject such as "2 of 3 nodes".
std::string predicate_of(const Reason& reason, const Cluster& cluster);
BlockerRule rule_of(ReasonCode code);
// Returns false if any of the reasons is one that removing pods from the node cannot cure.
bool preemption_may_help(const Reasons& reasons);

// The reason why a pod is rejected in the PreFilter phase, before any node is checked.
struct PreFilterReason {
  BlockerRule rule{};
  std::string text;    // kube-scheduler's own words
  std::string detail;  // kubestow's explanation, for a Blocker
  // Where kube-scheduler stops, which decides the form of its message. An `error` comes from a filter, and
  // fails the pod on every node all the same.
  enum class Stage : std::uint8_t {
    before_queue,
    earlier_plugin,
    device_claims,
    error
  } stage = Stage::earlier_plugin;
};

}  // namespace kubestow::schedule
