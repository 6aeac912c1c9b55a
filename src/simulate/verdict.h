#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schedule/diagnosis.h"

namespace kubestow::simulate {

// What can be asked about a workload at the end of a run. A rollout or drain `completes` if it finishes, and
// `keeps_spread` if its final skew is within maxSkew. A workload `survives` if a ready replica is outside the
// lost nodes, `recovers` if all its replicas run again, and `stays_up` if one is ready at every moment.
// docs/verdicts.md has the details.
enum class Property : std::uint8_t { completes, keeps_spread, survives, recovers, stays_up };
inline constexpr std::array kProperties = {Property::completes, Property::keeps_spread, Property::survives,
                                           Property::recovers, Property::stays_up};
// In which runs of a scenario a property holds, ordered from the best answer to the worst.
enum class Holds : std::uint8_t { always, unknown, sometimes, never };

std::string_view name_of(Property property);
std::string_view name_of(Holds holds);

using ZoneCounts = std::map<std::string, int>;  // pods by zone name; zones without a pod are left out

// A workload's pods at one moment.
struct PodCounts {
  ZoneCounts zones;    // the running pods
  ZoneCounts updated;  // the running pods of the new revision
  int pending = 0;

  auto operator<=>(const PodCounts&) const = default;
};

// A workload's running pods on one node.
struct NodePodCounts {
  std::string zone;
  int replicas = 0;
  int updated = 0;  // the replicas of the new revision

  bool operator==(const NodePodCounts&) const = default;
};
using PodCountsByNode = std::map<std::string, NodePodCounts>;  // by node name

// A node that is added during a run, or whose state the run changes.
struct NodeChange {
  std::string zone;
  std::string_view state;    // "new", "cordoned", "draining", "removed", "upgraded", or empty for none
  ResourceList allocatable;  // empty for a node of the input
};

// What one step of a trace shows.
enum class TraceAction : std::uint8_t {
  begin,     // the state from which the run starts
  rollout,   // the rollout begins
  lose,      // the outage begins
  cordon,    // a drain begins
  uncordon,  // a drain in turn is done with a node
  place,     // a pod is bound to a node
  preempt,   // a pod is preempted by another workload's
  evict,     // a pod is evicted by a drain, or from a lost node
  remove,    // a pod is deleted by its controller
  grow,      // the autoscaler or an upgrade's provider adds nodes
  stall,     // a pod cannot run, which may be why a drain hangs; or a provider stops waiting
  end
};

std::string_view name_of(TraceAction action);

// One step of a trace, which tells a counterexample as one workload sees it. A step may stand for several
// actions.
struct TraceStep {
  TraceAction action{};
  std::string text;     // what happens, in words
  std::string pod;      // the step's pod, if it has exactly one
  std::string node;     // the step's node, if it has exactly one
  PodCounts after;      // the workload's pods after the step
  std::string message;  // the scheduler's or the API server's message, if any
  // The new counts of the nodes whose counts differ from the step before. Empty without Effort::locates_pods.
  PodCountsByNode changes;
  // The nodes that the step adds, or whose state a drain in turn or an upgrade changes, by name. Empty
  // without Effort::locates_pods.
  std::map<std::string, NodeChange> node_changes;
};

// What keeps a property from holding at the end of a trace.
enum class RunBlocker : std::uint8_t {
  none,
  no_node,             // a pod stays pending
  no_address,          // a pod has a node, which has no IP address for it
  quota,               // a ResourceQuota refuses a pod
  admission,           // the API server refuses a pod for another reason
  budget,              // a PodDisruptionBudget refuses an eviction
  provider,            // the provider of an upgrade does not replace a node, for another reason than a budget
  held_by_strategy,    // the rollout is paused, has a partition or is OnDelete
  attached_elsewhere,  // a new pod waits for the disk of an old one, which waits for it in turn
  not_replaced,        // no controller creates the missing pod
  unready,             // a pod that never becomes ready holds its controller up
  skew,                // the rollout ends badly spread
  no_ready_replica
};

// Where a verdict's number of replicas comes from: the input, a HorizontalPodAutoscaler's bound, or the user.
enum class Size : std::uint8_t { current, min, max, asked };

std::string_view name_of(Size size);

// In how many typical runs (see RunStyle) a property held.
struct Odds {
  int total = 0;
  int held = 0;
};

// The answer for one property of one workload, at one size, in one scenario.
struct Verdict {
  std::string workload;  // Kind/namespace/name
  std::string scenario;  // "rollout", the lost zone or node, the drained nodes, "all" for a drain in turn, or
                         // the upgraded group
  Property property{};
  int replicas = 0;
  Holds holds = Holds::unknown;
  // What the verdict rests on, in words: a static proof, a search, samples or a modelling gap.
  std::string basis;

  Size size = Size::current;
  Odds runs;  // none unless the model's answer is `sometimes` or `unknown`
  // For Property::survives, the fewest ready replicas that any run leaves. Empty if that is not known.
  std::optional<int> ready_left;

  // The answer depends on something that is not modelled, so that even a bad run proves nothing.
  bool is_beyond_the_model = false;

  // The fields from here to `hangs_at` describe a run that ends badly. The trace is empty if none was found.
  std::vector<TraceStep> trace;
  bool trace_is_shortest = false;
  RunBlocker run_blocker = RunBlocker::none;
  std::vector<schedule::Blocker> blockers;  // the rules that keep a pod pending, if the trace shows one
  bool breaks_hard_rule = false;            // for RunBlocker::skew, whether the constraint is DoNotSchedule
  std::string hangs_at;                     // for RunBlocker::budget and provider, the node whose drain hangs

  // The pod counts of every final state, if Effort::lists_ends is set and a search covered them all. A list
  // from a relaxed search may also have ends that cannot happen.
  std::optional<std::vector<PodCounts>> ends;
};

// The capacity that is missing at the end of one bad run of an outage or a drain.
struct Shortfall {
  std::string scenario;
  int pods = 0;  // how many more pods are pending than before the disruption
  // How many of these pods some node would take if it had room. Scheduling rules keep the others out.
  int pods_short_of_room = 0;
  std::int64_t millicores = 0;    // the total CPU request of the pods that are short of room
  std::int64_t memory_bytes = 0;  // their total memory request
  // The nodes that the planner would add for the pending pods, by node group and zone.
  std::map<std::pair<std::string, std::string>, int> new_nodes;
};

}  // namespace kubestow::simulate
