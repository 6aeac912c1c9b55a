#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/pod.h"

// This folder holds the decisions of the live loops that unfold over time. Nothing here reads a clock or
// calls a server: the loops pass in what they observe, with the time in Unix seconds.
namespace kubestow::control {

// An eviction whose replacement is waited for.
struct EvictedPod {
  std::string ns;
  std::string pod;
  std::string uid;
  std::string owner;               // Kind/name; empty if nothing replaces the pod
  std::set<std::string> siblings;  // the UIDs of the owner's pods before the eviction
  std::int64_t time = 0;
  std::string workload;   // Kind/namespace/name
  bool was_ready = true;  // If not, the replacement need only be bound.
  int min_ready_seconds = 0;
  bool serves_webhook = false;  // If so, other pods may be refused until its replacement is ready.
};

// Describes the eviction of a pod that is about to happen. `pods` must include those of its namespace.
EvictedPod evicted_pod(const Pod& pod, std::span<const PodPtr> pods, int min_ready_seconds, std::int64_t now);

// How far a replacement has come. The last three are failures, which are declared once the time is up.
enum class Progress : std::uint8_t { awaited, bound, available, never_created, never_bound, never_ready };

// The state of one eviction's replacement. A workload that grows meanwhile has several new pods, which cannot
// be told apart, so the one that has come furthest counts.
struct Replacement {
  Progress progress = Progress::awaited;
  bool is_evicted = true;         // whether the old pod is seen to be terminating or gone
  std::vector<PodPtr> newcomers;  // the owner's new pods, the one that has come furthest first

  [[nodiscard]] bool has_failed() const { return progress > Progress::available; }
};

// Looks for the replacement among `pods`, which must include those of its namespace. It has `timeout`
// seconds, and more while the old pod is terminating, since a StatefulSet waits for that.
Replacement find_replacement(const EvictedPod& evicted, std::span<const PodPtr> pods, std::int64_t timeout,
                             std::int64_t now);

// Puts a failed replacement into words.
std::string describe_failure(const EvictedPod& evicted, const Replacement& replacement);

}  // namespace kubestow::control
