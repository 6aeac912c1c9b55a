#pragma once

#include <absl/container/flat_hash_map.h>

#include "simulate/crowd.h"
#include "simulate/search.h"

namespace kubestow::simulate {

// Load that a relaxed search does not show.
struct Unseen {
  Crowd at_end;
  Crowd at_peak;  // with what the scores charge
};

// Allows every landing that some placement of the unseen load would, and perhaps more.
class RelaxedSight final : public Sight {
 public:
  // With `scores`, it rules out the nodes that lose by more than load could make up for. That needs
  // load_decides_only_scores(). Changes what the stage shows.
  RelaxedSight(Stage& stage, const Symmetry& symmetry, const Unseen& unseen, bool scores);

  Landing landing(const State& state, std::uint32_t slot, const schedule::NodeSet& feasible) override;

 private:
  // What holds for every node of a class, for one role, with none of the cast's pods on it.
  struct Bounds {
    double price = std::numeric_limits<double>::max();
    int lowest_score = std::numeric_limits<int>::max();
    int highest_score = 0;
  };
  struct RoleBounds {
    std::vector<Bounds> by_class;
    Crowd::Prices prices;
  };
  // The largest share of a node's resources that each could take.
  struct Shares {
    double one_pod = 0;
    double unseen = 0;
  };

  void measure_shares(const Crowd& cast, const Crowd& unseen);
  schedule::NodeSet contenders(const State& state, std::uint32_t slot, const schedule::NodeSet& feasible);

  Stage& stage_;
  const Symmetry& symmetry_;
  bool crowded_;
  bool scores_;
  absl::flat_hash_map<std::size_t, RoleBounds> by_role_;
  std::vector<Shares> shares_;  // by class
};

// No load could fill a node that the cast might use, and load moves the scores by a bounded amount.
// Changes what the stage shows.
bool load_decides_only_scores(Stage& stage, const Unseen& unseen);

}  // namespace kubestow::simulate
