#pragma once

#include <optional>

#include "simulate/state_loader.h"
#include "simulate/verdict.h"

namespace kubestow::simulate {

struct Question {
  const ReplicaGroup* group = nullptr;
  Property property{};
};

enum class Outcome : std::uint8_t {
  good,
  bad,
  not_applicable,  // the spread of a rollout that did not complete
};

// For a state that ends a run, and is shown. All is well with a team that does not play.
Outcome evaluate(StateLoader& loader, const State& state, const Question& question);

// Whether no run from here can end badly, provided that nothing is preempted.
bool cannot_fail_from(const StateLayout& layout, const State& state, const Question& question);

// The pod runs, on a node that is not lost. For Event::nothing, the loss is about to happen.
bool is_serving(const StateLayout& layout, const State& state, const Slot& slot);
PodCounts count_pods(const StateLayout& layout, const State& state, const Participant& participant);
std::map<NodeId, NodePodCounts> count_pods_by_node(const StateLayout& layout, const State& state,
                                                   const Participant& participant);
// Also for a team that does not play.
PodCounts count_pods(const StateLayout& layout, const State& state, const ReplicaGroup& group);
// A role of the new revision of a part that rolls, and wants a pod.
std::size_t next_slot_class(const StateLayout& layout, const Participant& participant);

struct SkewViolation {
  std::string topology_key;
  int skew = 0;
  int max_skew = 0;
  bool hard = false;
};
// The first declared constraint that the shown state breaks.
std::optional<SkewViolation> find_skew_violation(StateLoader& loader, const State& state,
                                                 const Participant& participant);

}  // namespace kubestow::simulate
