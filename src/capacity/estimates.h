#pragma once

#include <absl/container/node_hash_map.h>

#include <span>
#include <vector>

#include "capacity/cluster_fork.h"
#include "schedule/dependencies.h"

namespace kubestow::capacity {

// A number of pods with the same spec, represented by one of them.
struct Batch {
  PodId example{};
  int count = 0;
};

// The free amount of each resource on a node.
using Room = IdVector<ResourceId, std::int64_t>;

// Returns how many pods with these requests fit in the room, up to `at_most`.
int copies_in(const Room& room, const std::vector<schedule::ResourceAmount>& requests, int at_most);
// Returns the node's allocatable resources less its pods' requests, and no less than zero.
Room free_on(const schedule::Cluster& cluster, NodeId node);

// Quick arithmetic on what a new node of each offering could hold. The planner uses it to order and prune its
// choices and to bound the cost, but always leaves it to the scheduler whether a pod fits.
class Estimates {
 public:
  // What the arithmetic knows about the pods of one Shape.
  struct ShapeFacts {
    std::vector<schedule::ResourceAmount> requests;
    schedule::OnePerNodeKeys one_per_node;  // the keys under which two such pods cannot share a node
    IdVector<OfferingId, char> admitted;    // non-zero if the pod's selectors and tolerations admit the node
    // An upper bound on how many such pods one new node holds.
    IdVector<OfferingId, int> copies;
    // The cost per pod of a node that is full of such pods, on the offering for which this is least. The
    // value is 0 if no offering can hold the pod.
    double unit_cost = 0;
  };

  // Whether the requests of a new node's daemon pods are subtracted from its room.
  enum class Daemons : bool { ignored, paid_for };

  // Measures each of these offerings by adding one node on a branch of `base`. The cluster must already have
  // every pod that will be asked about, or one with the same spec, so that all their resources are measured.
  // Any other offering counts as holding no pod.
  Estimates(const ClusterFork& base, std::vector<OfferingId> offerings, Daemons daemons = Daemons::paid_for);

  [[nodiscard]] const std::vector<OfferingId>& offerings() const { return measured_; }
  // Returns the facts for the pod's shape. They are cached, and the reference lasts as long as this object.
  const ShapeFacts& of(PodId id);
  // Returns what is free on a new node once its daemons run, or without them under Daemons::ignored.
  [[nodiscard]] const Room& room(OfferingId offering) const { return offerings_[offering].room; }
  [[nodiscard]] bool runs_all_daemons(OfferingId offering) const {
    return offerings_[offering].runs_all_daemons;
  }

  // Fills one new node greedily from the batches, in order, and returns the total unit cost of the pods that
  // it takes.
  double value_of_filling(OfferingId offering, std::span<const Batch> batches);

 private:
  // The measurements of one new node of an offering.
  struct OfferingFacts {
    std::shared_ptr<const Node> node;
    Room room;
    bool runs_all_daemons = true;
    int addresses = 0;  // the most pods that can have an address
  };

  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  std::vector<OfferingId> measured_;
  IdVector<OfferingId, OfferingFacts> offerings_;
  absl::node_hash_map<ShapeId, ShapeFacts> shapes_;
};

}  // namespace kubestow::capacity
