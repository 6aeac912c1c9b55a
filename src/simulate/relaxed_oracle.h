#pragma once

#include <absl/container/flat_hash_map.h>

#include "simulate/search.h"
#include "simulate/unplaced_load.h"

namespace kubestow::simulate {

// The pods that exist in a real run, but that a relaxed search puts on no node.
struct HiddenLoad {
  // The pods that remain in an end state. Only these can keep a pod pending for good.
  UnplacedLoad at_end;
  // The most that exist at any moment, including terminating pods, with the requests that the scores charge.
  // It is filled only for a search that uses scores.
  UnplacedLoad at_peak;
};

// The scheduler as a relaxed search sees it. The claim is that it allows every placement that kube-scheduler
// could make under some placement of the hidden load, and perhaps more. The premise is that hidden pods
// affect the simulated ones only by using resources, which RelaxedSearch ensures by its choice of what to
// simulate.
//
// Without scores, a pod may go to any node that is feasible in the loaded state. Hidden load can only make
// nodes infeasible, so the real choice is among these. The pod may also stay pending, unless UnplacedLoad
// proves that the hidden and simulated pods together cannot fill all those nodes.
//
// With scores, load_decides_only_scores() must hold, so the feasible nodes are exactly the real ones. The
// scores for affinity, taints and spread are then exact too. Only the part that includes a node's resource
// use (Ranking::own_total()) is uncertain, within bounds. A node is ruled out only if its highest possible
// total is below a total that some feasible node is sure to reach. Where kube-scheduler would score only some
// of the feasible nodes, none is ruled out.
//
// Every bound is taken over a whole Symmetry class, so it holds for whichever node of the class a merged
// state stands for.
class RelaxedOracle final : public PlacementOracle {
 public:
  // Loads the empty state.
  RelaxedOracle(StateLoader& loader, const Symmetry& symmetry, const HiddenLoad& hidden, bool scores);

  PossiblePlacements placements(const State& state, std::uint32_t slot,
                                const schedule::NodeSet& feasible) override;

 private:
  // What holds for every candidate node of one node class, for the pods of one slot class, with no simulated
  // pod on the node.
  struct Bounds {
    double weight = std::numeric_limits<double>::max();  // the least Weights::to_fill
    int lowest_score = std::numeric_limits<int>::max();  // of Ranking::own_total()
    int highest_score = 0;
  };
  // The bounds for the pods of one slot class.
  struct SlotClassBounds {
    std::vector<Bounds> by_class;   // by node class
    UnplacedLoad::Weights weights;  // of the simulated and the hidden pods together
  };
  // The largest fraction of any one resource of a node that one simulated pod could take, and that all the
  // hidden pods could.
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
  absl::flat_hash_map<std::size_t, SlotClassBounds> by_slot_class_;
  std::vector<Shares> shares_;  // by node class
};

// Whether load can affect only the scores, and those by a bounded amount. That is so if each node that a
// simulated pod might use has room for all the simulated and hidden pods at once, and every score declares
// how far load can move it. Loads the empty state.
bool load_decides_only_scores(StateLoader& loader, const HiddenLoad& hidden);

}  // namespace kubestow::simulate
