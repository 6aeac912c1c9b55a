#pragma once

#include <cstdint>
#include <vector>

#include "capacity/catalog.h"
#include "model/ids.h"

// This folder is an explicit-state model checker for rollouts, outages, drains and upgrades. docs/verdicts.md
// describes what it models. The model is best read in this order:
//
// - Baseline is the input at rest, with its pods divided into a ReplicaGroup for each controller.
// - Scenario names a disruption, and the groups that are simulated during it, which are its participants.
// - StateLayout gives a slot to every pod that can exist in the scenario, and a State holds the slots'
//   values.
// - Transitions lists the actions that are enabled in a state, and applies them.
// - StateLoader writes a state into a cluster, so that the scheduler can say where a pending pod may go.
// - properties.h judges the final state of a run, and trace_builder.h puts a bad run into words.
//
// A run first places the missing replicas, in epoch 0. When nothing else can happen, the autoscaler may add
// nodes, and failing that the next epoch begins. A state is final if there is no next epoch either.
// verifier.h decides whether a property holds in all runs, in some or in none, and forecast.h is the entry
// point.
namespace kubestow::simulate {

// Stands for no node. In a bound pod's slot, it stands for a node that is not in the input.
inline constexpr auto kNoNode = static_cast<NodeId>(~std::uint32_t{0});

// Where a simulated pod is in its life. The order matters, since Slot's predicates compare phases.
enum class Phase : std::uint8_t {
  absent,           // not yet created, or gone
  pending,          // created, and not bound to a node
  without_address,  // bound to a node that has no IP address left for it
  starting,         // bound and not yet ready; a pod skips this phase where the wait makes no difference
  ready,
  unready,      // bound, and never to become ready
  terminating,  // deleted, and still holding its room on the node
  lost,         // terminating for ever, because its node is unreachable
};

// What has been decided about a pod and not yet carried out. The order matters: both eviction marks compare
// as at least `eviction_requested`.
enum class Mark : std::uint8_t {
  none,
  to_delete,           // picked for deletion by its controller, or due for eviction from a lost node
  eviction_requested,  // on a node that is being drained
  eviction_blocked,    // left behind by a drain that has been given up
};

// One entry of the state vector: the state of one pod that exists or may be created. StateLayout says which
// pod each slot stands for.
struct Slot {
  Phase phase = Phase::absent;
  Mark mark = Mark::none;
  NodeId node = kNoNode;

  [[nodiscard]] bool present() const { return phase != Phase::absent; }
  // An active pod exists and is not terminating, so its controller counts it as a replica.
  [[nodiscard]] bool active() const { return present() && phase < Phase::terminating; }
  [[nodiscard]] bool bound() const { return phase > Phase::pending; }
  // A running pod is active and bound. It need not be ready.
  [[nodiscard]] bool running() const { return active() && bound(); }
  // Whether no controller, kubelet or scheduler has anything to do for the pod. Most slots are so at any
  // moment, so this is written to compile to a single branch.
  [[nodiscard]] bool is_at_rest() const {
    constexpr auto kBit = [](Phase each) { return 1U << static_cast<unsigned>(each); };
    constexpr unsigned kResting =
        kBit(Phase::absent) | kBit(Phase::ready) | kBit(Phase::unready) | kBit(Phase::lost);
    return ((kBit(phase) & ~kResting) | static_cast<unsigned>(mark)) == 0;
  }
  auto operator<=>(const Slot&) const = default;
};

// Where a node is in an upgrade.
enum class NodePhase : std::uint8_t {
  untouched,          // not part of the upgrade
  old,                // yet to be replaced, and open to new pods
  cordoned,           // yet to be replaced, and closed to new pods
  draining,           // being drained, and to be replaced or reimaged afterwards
  draining_for_good,  // being drained, with its replacement already there or none due
  abandoned,          // left cordoned, with pods that could not be evicted
  awaited,            // deleted, and its replacement is yet to come
  deleted,
  upgraded,  // new or reimaged
  surge,     // new, and to be removed at the end
};

// What a workload has suffered so far in an upgrade.
struct Harm {
  bool went_down = false;  // it has had no ready pod
  bool held_up = false;    // the provider has given up on one of its pods, or has used force

  bool operator==(const Harm&) const = default;
};

// The state vector: everything that can differ between two moments of one scenario.
struct State {
  std::vector<Slot> slots;
  // For each claim that VolumeTopology tracks, a node that stands for the place of its volume, or kNoNode
  // until the claim is first used.
  std::vector<NodeId> volume_nodes;
  // The nodes that the autoscaler has added. Their ids follow those of the baseline's nodes, in this order.
  std::vector<capacity::OfferingId> added;
  // The epoch is 0 before the disruption and 1 once it has begun. A drain in turn takes the node with index i
  // in epoch i + 1, and has one last epoch in which every node is uncordoned again.
  std::uint32_t epoch = 0;
  // During a Deployment's rollout, the total number of replicas that its old ReplicaSets want.
  int old_wanted = 0;
  // These two are empty except in an upgrade. They have an entry for each node, and for each participant.
  IdVector<NodeId, NodePhase> node_phases;
  std::vector<Harm> harms;

  bool operator==(const State&) const = default;
};

// The kinds of transition from one state to the next.
enum class ActionKind : std::uint8_t {
  // A controller creates a pod. This is an action of its own only where admission may refuse the pod, and for
  // a DaemonSet's surge pods. Other pods are created as part of the action that makes them wanted.
  create,
  bind,                // the scheduler binds a pending pod to a node
  preempt,             // the victims go at once, and the pending pod is bound in their place
  start,               // a starting pod becomes ready, or one that waited gets an address
  scale_down_old,      // a Deployment lowers the size of its old ReplicaSets
  mark_for_deletion,   // a ReplicaSet picks one of its surplus pods
  stop,                // a pod is deleted, and begins to terminate
  evict,               // the eviction API grants a drain's request, and the pod begins to terminate
  finish_termination,  // a terminating pod disappears
  add_nodes,           // the autoscaler adds nodes
  // The disruption begins, a drain in turn moves on to the next node, or an upgrade's provider stops waiting
  // for the drains that hang.
  next_epoch,
  // The last three are the steps of an upgrade's provider.
  launch_nodes,  // for the awaited `node`, or as a surge
  drain_node,    // after launching any `offerings`
  retire_node,   // a drained node is deleted or reimaged
};
inline constexpr std::size_t kActionKindCount = 14;

// One transition, with its arguments.
struct Action {
  ActionKind kind{};
  std::uint32_t slot = 0;  // the pod's slot; for scale_down_old, the new State::old_wanted instead
  NodeId node = kNoNode;   // for bind, preempt and a provider's steps
  std::vector<std::uint32_t> victims;  // as slots: for preempt, or the pods that drain_node cannot move
  std::vector<capacity::OfferingId> offerings;  // one for each new node
  NodePhase phase{};  // of the nodes that launch_nodes adds, or of the node that drain_node drains
};

// A path through the model: the actions that lead from Transitions::initial_state() to a final state.
using Run = std::vector<Action>;

}  // namespace kubestow::simulate
