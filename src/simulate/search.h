#pragma once

#include <optional>
#include <set>
#include <vector>

#include "model/interruption.h"
#include "simulate/properties.h"
#include "simulate/symmetry.h"

namespace kubestow::simulate {

// The work that a method may still do. Work is counted in steps and not in seconds, so that the same input
// gives the same answer. A step is about one action among a few simulated pods on a small cluster.
struct StepLimit {
  std::int64_t steps = 0;

  void spend(std::int64_t amount) { steps -= amount; }
  [[nodiscard]] bool is_spent() const { return steps < 0 || is_interrupted(); }
};

// Where a pending pod may go.
struct PossiblePlacements {
  schedule::NodeSet nodes;
  bool may_stay_pending = false;  // whether hidden load might leave none of `nodes` feasible
  bool is_unknown = false;        // whether the oracle cannot tell, so that the search must give up
};

// Tells a search which of the scheduler's possible choices to follow. The search is sound only if these
// include every choice that kube-scheduler could make.
class PlacementOracle {
 public:
  virtual ~PlacementOracle() = default;
  // `state` must be loaded. `feasible` has the nodes that pass the filters for the slot's pod, and is not
  // empty.
  virtual PossiblePlacements placements(const State& state, std::uint32_t slot,
                                        const schedule::NodeSet& feasible) = 0;
};

// Allows exactly the nodes that tie for the highest score. It gives up where kube-scheduler would score only
// some of the feasible nodes, because the winner then depends on where its scan starts.
class ExactOracle final : public PlacementOracle {
 public:
  explicit ExactOracle(StateLoader& loader) : loader_(loader) {}
  PossiblePlacements placements(const State& state, std::uint32_t slot,
                                const schedule::NodeSet& feasible) override;

 private:
  StateLoader& loader_;
};

// Whether kube-scheduler would stop filtering before it has found all these feasible nodes, as
// percentageOfNodesToScore makes it do on a large cluster.
bool exceeds_window(StateLoader& loader, PodId pod, const schedule::NodeSet& feasible);

// What is known of how runs end, for one question.
struct Outcomes {
  Question question;
  bool good = false;                    // whether some run ends well
  bool bad = false;                     // whether some run ends badly
  std::optional<Run> counterexample;    // the first bad run that the search found
  std::optional<int> fewest_survivors;  // for Property::survives, over the ends that were reached
  std::set<PodCounts> ends;             // filled only under SearchPlan::lists_ends
};

// Which kind of search to run.
struct SearchPlan {
  // An exact search goes breadth first, which finds the shortest runs, and follows preemptions and added
  // nodes. A relaxed search goes depth first, which reaches some end sooner. It needs a scenario in which
  // nothing is preempted, and gives up where a node might be added.
  bool exact = true;
  // Whether to collect the pod counts of every end state, and so to go on after both outcomes are known.
  bool lists_ends = false;
  // For an exact search, the number of actions in the shortest run that is known, or 0. It lets the search
  // give up early once its frontier is too wide for the steps to carry it that far.
  std::size_t run_length = 0;
};

// How far a search got.
struct SearchResult {
  // Whether every run was covered. Only then does an outcome that was not found prove anything.
  bool is_complete = false;
  std::int64_t states = 0;  // the number reached, after merging
};

// Explores the states that the loader's scenario can reach, and adds the outcome of each end state to
// `all_outcomes`.
//
// The claim is that if the result is `is_complete`, every outcome that some run has is in `all_outcomes`.
// From each state, the search follows every action that Transitions lists, unless one commutes with all
// others (commuting_steps.h), and for a pending pod every node that the oracle allows or, if the pod fits
// nowhere, every preemption. It skips a state only if it has reached one with the same Symmetry key or, in a
// relaxed search, if cannot_fail_from() already gives the outcome. The premises are therefore those of
// `oracle` and `symmetry`, and that the autoscaler adds the nodes which the planner picks: only that one plan
// is followed. With an ExactOracle, each run that is found is also a real one.
//
// The search gives up, and is not `is_complete`, if the steps run out, if the oracle cannot tell, or if the
// victims of a preemption cannot be predicted. Unless it lists ends, it also stops once each question has
// both outcomes, counting those that were passed in. Throws UnsimulatedVictims.
SearchResult search(StateLoader& loader, const Symmetry& symmetry, PlacementOracle& oracle,
                    const SearchPlan& plan, StepLimit step_limit, std::vector<Outcomes>& all_outcomes);

}  // namespace kubestow::simulate
