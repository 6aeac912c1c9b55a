#pragma once

#include <optional>

#include "simulate/state_loader.h"
#include "simulate/verdict.h"

namespace kubestow::simulate {

// One property of one replica group, to be checked over all runs of a scenario.
struct Question {
  const ReplicaGroup* group = nullptr;
  Property property{};
};

// Whether a property holds at the end of one run.
enum class Outcome : std::uint8_t {
  good,
  bad,
  not_applicable,  // for the spread of a workload that does not end with all its replicas
};

// Evaluates the property in a final state, which must be loaded. A group that is not simulated passes, since
// it has all its replicas and the disruption does not touch them.
Outcome evaluate(StateLoader& loader, const State& state, const Question& question);

// Returns true only if no run from this state can end badly, provided that nothing is preempted, so that a
// search may prune the state. False proves nothing. The question's group must be simulated.
bool cannot_fail_from(const StateLayout& layout, const State& state, const Question& question);

// Whether the pod is running with an address, ready or not, on a node that is not lost. Under
// Disruption::none the scenario's nodes count as lost already, since the question is what would survive their
// loss.
bool is_serving(const StateLayout& layout, const State& state, const Slot& slot);
// Counts the participant's pods that are ready and serving.
int count_survivors(const StateLayout& layout, const State& state, const Participant& participant);
// Counts the participant's pending pods, and its running pods by zone. Pods on lost nodes are left out once
// the outage has begun.
PodCounts count_pods(const StateLayout& layout, const State& state, const Participant& participant);
// Counts the participant's running pods as count_pods() does, but by node, and only on nodes that are known.
std::map<NodeId, NodePodCounts> count_pods_by_node(const StateLayout& layout, const State& state,
                                                   const Participant& participant);
// This overload also takes a group that is not simulated, whose pods are counted where the input has them.
PodCounts count_pods(const StateLayout& layout, const State& state, const ReplicaGroup& group);
// The index of a slot class of the new revision. The participant must be rolled out, and want at least one
// pod.
std::size_t next_slot_class(const StateLayout& layout, const Participant& participant);

// A topology spread constraint whose skew is above its maxSkew.
struct SkewViolation {
  std::string topology_key;
  int skew = 0;
  int max_skew = 0;
  bool hard = false;  // whether it is DoNotSchedule
};
// Finds the first constraint of the new revision that `state` breaks, trying the hard ones first. Empty if
// there is none, or if the scheduler would not try the pod. `state` must be loaded, and the participant must
// be one that next_slot_class() accepts.
std::optional<SkewViolation> find_skew_violation(StateLoader& loader, const State& state,
                                                 const Participant& participant);

}  // namespace kubestow::simulate
