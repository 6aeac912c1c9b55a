#pragma once

#include <optional>
#include <set>
#include <vector>

#include "simulate/properties.h"
#include "simulate/symmetry.h"

namespace kubestow::simulate {

// Work is counted in steps and not in seconds, so that the same input gives the same answer.
// A step is about one move of a small cast on a small cluster.
struct StepLimit {
  std::int64_t steps = 0;

  void spend(std::int64_t amount) { steps -= amount; }
  [[nodiscard]] bool is_spent() const { return steps < 0; }
};

// Where a pending pod may go.
struct PossiblePlacements {
  schedule::NodeSet nodes;
  bool may_stay_pending = false;  // although there are such nodes
  bool is_unknown = false;        // the search cannot tell, and must give up
};

// How a search sees the scheduler.
class PlacementOracle {
 public:
  virtual ~PlacementOracle() = default;
  // The state is shown, and the slot's pod has these feasible nodes: at least one.
  virtual PossiblePlacements placements(const State& state, std::uint32_t slot,
                                        const schedule::NodeSet& feasible) = 0;
};

// The best nodes. It gives up where kube-scheduler would score only some of the feasible ones.
class ExactOracle final : public PlacementOracle {
 public:
  explicit ExactOracle(StateLoader& loader) : loader_(loader) {}
  PossiblePlacements placements(const State& state, std::uint32_t slot,
                                const schedule::NodeSet& feasible) override;

 private:
  StateLoader& loader_;
};

// Whether kube-scheduler would stop before it has found all these feasible nodes.
bool exceeds_window(StateLoader& loader, PodId pod, const schedule::NodeSet& feasible);

// What is known of one question's outcomes.
struct Outcomes {
  Question question;
  bool good = false;
  bool bad = false;
  std::optional<Run> counterexample;  // from a search: its first
  std::set<PodCounts> ends;
};

struct SearchPlan {
  // Breadth first finds the shortest runs. Depth first finds some end sooner, and is for relaxed searches,
  // in which nothing is preempted and no node is added.
  bool exact = true;
  bool lists_ends = false;
};

struct SearchResult {
  bool exhausted = false;
  std::int64_t states = 0;
};

// Walks every order of moves and every landing. It stops early once each question has both outcomes,
// counting those that it came with. Throws UncastVictims.
SearchResult search(StateLoader& loader, const Symmetry& symmetry, PlacementOracle& oracle,
                    const SearchPlan& plan, StepLimit step_limit, std::vector<Outcomes>& all_outcomes);

}  // namespace kubestow::simulate
