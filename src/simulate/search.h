#pragma once

#include <optional>
#include <set>
#include <vector>

#include "simulate/goals.h"
#include "simulate/symmetry.h"

namespace kubestow::simulate {

// Work is counted in steps and not in seconds, so that the same input gives the same answer.
// A step is about one move of a small cast on a small cluster.
struct Budget {
  std::int64_t steps = 0;

  void spend(std::int64_t amount) { steps -= amount; }
  [[nodiscard]] bool is_spent() const { return steps < 0; }
};

// Where a pending pod may go.
struct Landing {
  schedule::NodeSet nodes;
  bool may_stay_pending = false;  // although there are such nodes
  bool beyond_sight = false;      // the search cannot tell, and must give up
};

// How a search sees the scheduler.
class Sight {
 public:
  virtual ~Sight() = default;
  // The state is shown, and the slot's pod has these feasible nodes: at least one.
  virtual Landing landing(const State& state, std::uint32_t slot, const schedule::NodeSet& feasible) = 0;
};

// The best nodes. It gives up where kube-scheduler would score only some of the feasible ones.
class ExactSight final : public Sight {
 public:
  explicit ExactSight(Stage& stage) : stage_(stage) {}
  Landing landing(const State& state, std::uint32_t slot, const schedule::NodeSet& feasible) override;

 private:
  Stage& stage_;
};

// Whether kube-scheduler would stop before it has found all these feasible nodes.
bool exceeds_window(Stage& stage, PodId pod, const schedule::NodeSet& feasible);

// What is known of one question's outcomes.
struct Sighting {
  Question question;
  bool good = false;
  bool bad = false;
  std::optional<Run> bad_run;  // from a search: its first
  std::set<Census> ends;
};

struct SearchPlan {
  // Breadth first finds the shortest runs. Depth first finds some end sooner, and is for relaxed searches,
  // in which nothing is preempted and no node is added.
  bool exact = true;
  bool lists_ends = false;
};

struct Coverage {
  bool exhausted = false;
  std::int64_t states = 0;
};

// Walks every order of moves and every landing. It stops early once each question has both outcomes,
// counting those that it came with. Throws UncastVictims.
Coverage search(Stage& stage, const Symmetry& symmetry, Sight& sight, const SearchPlan& plan, Budget budget,
                std::vector<Sighting>& sightings);

}  // namespace kubestow::simulate
