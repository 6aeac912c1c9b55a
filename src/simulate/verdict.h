#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schedule/diagnosis.h"

namespace kubestow::simulate {

enum class Property : std::uint8_t { completes, keeps_spread, survives, recovers };
// From the best to the worst.
enum class Holds : std::uint8_t { always, unknown, sometimes, never };

std::string_view name_of(Property property);
std::string_view name_of(Holds holds);

using ZoneCounts = std::map<std::string, int>;  // no zeros

// A workload's pods at one moment.
struct PodCounts {
  ZoneCounts zones;    // those that run
  ZoneCounts updated;  // those of them that are of the new revision
  int pending = 0;

  auto operator<=>(const PodCounts&) const = default;
};

// Its running pods on one node.
struct NodePodCounts {
  std::string zone;
  int replicas = 0;
  int updated = 0;

  bool operator==(const NodePodCounts&) const = default;
};
using PodCountsByNode = std::map<std::string, NodePodCounts>;

// What one step of a trace shows.
enum class TraceAction : std::uint8_t {
  begin,
  rollout,
  lose,
  cordon,
  place,
  preempt,
  evict,
  remove,
  grow,
  stall,
  end
};

std::string_view name_of(TraceAction action);

struct TraceStep {
  TraceAction action{};
  std::string text;
  std::string pod;  // this and the node only for a step that has exactly one
  std::string node;
  PodCounts after;
  std::string message;      // the scheduler's or the API server's
  PodCountsByNode changes;  // since the step before
};

// What keeps a property from holding at the end of a trace.
enum class RunBlocker : std::uint8_t {
  none,
  no_node,
  quota,
  budget,
  held_by_strategy,
  not_replaced,
  unready,
  skew,
  no_ready_replica
};

struct Verdict {
  std::string workload;
  std::string scenario;
  Property property{};
  int replicas = 0;
  Holds holds = Holds::unknown;
  std::string basis;  // the argument, the search or the samples that it rests on

  bool is_beyond_the_model = false;  // so that even a bad run proves nothing

  // The rest is about a run that ends badly, if one was found.
  std::vector<TraceStep> trace;
  bool trace_is_shortest = false;
  RunBlocker run_blocker = RunBlocker::none;
  std::vector<schedule::Blocker> blockers;
  bool breaks_hard_rule = false;  // the skew is that of a DoNotSchedule constraint
  std::string hangs_at;           // the node, in a drain

  std::optional<std::vector<PodCounts>> ends;  // if asked for, and if a search found them all
};

// What the pods that one bad run leaves without a node would need.
struct Shortfall {
  std::string scenario;
  int pods = 0;
  int pods_short_of_room = 0;  // rules alone keep the others out
  std::int64_t millicores = 0;
  std::int64_t memory_bytes = 0;
  std::map<std::pair<std::string, std::string>, int> new_nodes;  // by group and zone
};

}  // namespace kubestow::simulate
