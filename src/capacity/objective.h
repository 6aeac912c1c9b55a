#pragma once

#include <absl/container/flat_hash_map.h>

#include <compare>
#include <vector>

#include "capacity/outcome.h"

namespace kubestow::capacity {

// What fails to run under a plan. A smaller Loss is better, and fields are compared in order.
struct Loss {
  int unbootable_nodes = 0;  // new nodes that get no address to boot with
  // The number of pods that do not run at each priority, from the highest priority down.
  std::vector<std::pair<std::int32_t, int>> pods;
  int daemons = 0;  // daemon pods that do not run, which `pods` leaves out

  [[nodiscard]] int pod_count() const;
  [[nodiscard]] bool none() const { return *this == Loss{}; }
  auto operator<=>(const Loss&) const = default;
};

// What the search for new nodes minimises. A smaller Objective is better, and fields are compared in order.
struct Objective {
  Loss loss;
  // The cost of the new nodes at each group priority but the highest, from the lowest up.
  std::vector<Cost> fallback_costs;
  Cost cost = 0;
  // The total weight of the unmet preferred node affinities and preferences for separate hosts.
  std::int64_t unmet_preferences = 0;
  // Equals `nodes` under --pack, where fewer nodes matter more than a wider spread, and is 0 otherwise.
  int packed_nodes = 0;
  // How much the placed pods add to the sum of each workload's squared pod count in each zone. An even spread
  // adds the least.
  std::int64_t zone_imbalance = 0;
  int nodes = 0;
  // The new nodes' allocatable CPU. Among equally priced nodes, the smaller is the safer guess.
  std::int64_t millicores = 0;

  auto operator<=>(const Objective&) const = default;
};

// Counts the outcome's pending, lost and starved pods, and the fork's new nodes that cannot boot.
Loss loss_of(const ClusterFork& fork, const Outcome& outcome);

// Computes the Objective of each attempt to place one queue of pods.
class Evaluator {
 public:
  // Counts the running pods of the queue's workloads in each zone, so the queue must not be placed yet.
  Evaluator(const schedule::Cluster& cluster, const std::vector<PodId>& queue);

  // The fork's cluster must still be in the state that `outcome` describes. `packed_nodes` is left at 0.
  Objective objective_of(const ClusterFork& fork, const Outcome& outcome);

 private:
  // What the objective needs to know about the queued pods of one Shape.
  struct ShapeFacts {
    int workload = 0;
    int weight_of_own_host = 0;  // how strongly a pod prefers not to share a node with its replicas
  };
  using WorkloadIn = std::pair<int, int>;  // a workload's number, and that of a zone or a node

  int zone_number(const Node& node);

  absl::flat_hash_map<ShapeId, ShapeFacts> shapes_;
  absl::flat_hash_map<std::string, int> zone_numbers_;
  absl::flat_hash_map<WorkloadIn, int> running_by_zone_;
};

}  // namespace kubestow::capacity
