#pragma once

#include <absl/container/flat_hash_map.h>

#include "simulate/search.h"
#include "simulate/unplaced_load.h"

namespace kubestow::simulate {

// Load that a relaxed search does not show.
struct HiddenLoad {
  UnplacedLoad at_end;
  UnplacedLoad at_peak;  // with what the scores charge
};

// Allows every landing that some placement of the unseen load would, and perhaps more.
class RelaxedOracle final : public PlacementOracle {
 public:
  // With `scores`, it rules out the nodes that lose by more than load could make up for. That needs
  // load_decides_only_scores(). Changes what the stage shows.
  RelaxedOracle(StateLoader& loader, const Symmetry& symmetry, const HiddenLoad& hidden, bool scores);

  PossiblePlacements placements(const State& state, std::uint32_t slot,
                                const schedule::NodeSet& feasible) override;

 private:
  // What holds for every node of a class, for one role, with none of the cast's pods on it.
  struct Bounds {
    double weight = std::numeric_limits<double>::max();
    int lowest_score = std::numeric_limits<int>::max();
    int highest_score = 0;
  };
  struct ClassBounds {
    std::vector<Bounds> by_class;
    UnplacedLoad::Weights weights;
  };
  // The largest share of a node's resources that each could take.
  struct Shares {
    double one_pod = 0;
    double hidden = 0;
  };

  void measure_shares(const UnplacedLoad& simulated, const UnplacedLoad& hidden);
  schedule::NodeSet possible_winners(const State& state, std::uint32_t slot,
                                     const schedule::NodeSet& feasible);

  StateLoader& loader_;
  const Symmetry& symmetry_;
  bool has_hidden_load_;
  bool scores_;
  absl::flat_hash_map<std::size_t, ClassBounds> by_slot_class_;
  std::vector<Shares> shares_;  // by class
};

// No load could fill a node that the cast might use, and load moves the scores by a bounded amount.
// Changes what the stage shows.
bool load_decides_only_scores(StateLoader& loader, const HiddenLoad& hidden);

}  // namespace kubestow::simulate
