#pragma once

#include <optional>

#include "simulate/stage.h"
#include "simulate/verdict.h"

namespace kubestow::simulate {

struct Question {
  const Team* team = nullptr;
  Property property{};
};

enum class Fate : std::uint8_t {
  good,
  bad,
  moot,  // the spread of a rollout that did not complete
};

// For a state that ends a run, and is shown. All is well with a team that does not play.
Fate judge(Stage& stage, const State& state, const Question& question);

// Whether no run from here can end badly, provided that nothing is preempted.
bool is_past_danger(const Cast& cast, const State& state, const Question& question);

// The pod runs, on a node that is not lost. For Event::nothing, the loss is about to happen.
bool is_serving(const Cast& cast, const State& state, const Slot& slot);
Census census(const Cast& cast, const State& state, const Part& part);
std::map<NodeId, NodeCensus> census_by_node(const Cast& cast, const State& state, const Part& part);
// Also for a team that does not play.
Census census(const Cast& cast, const State& state, const Team& team);
// A role of the new revision of a part that rolls, and wants a pod.
std::size_t next_role(const Cast& cast, const Part& part);

struct Breach {
  std::string topology_key;
  int skew = 0;
  int max_skew = 0;
  bool hard = false;
};
// The first declared constraint that the shown state breaks.
std::optional<Breach> find_breach(Stage& stage, const State& state, const Part& part);

}  // namespace kubestow::simulate
