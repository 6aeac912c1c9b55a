#pragma once

#include <absl/container/flat_hash_map.h>

#include <compare>
#include <vector>

#include "capacity/outcome.h"

namespace kubestow::capacity {

// The pods that do not end up running. Less is better, and earlier fields decide.
struct Loss {
  int dead_nodes = 0;                              // that have no address to boot with
  std::vector<std::pair<std::int32_t, int>> pods;  // a count for each priority, from the highest down
  int daemons = 0;

  [[nodiscard]] int pod_count() const;
  [[nodiscard]] bool none() const { return *this == Loss{}; }
  auto operator<=>(const Loss&) const = default;
};

// How good a purchase turns out. Less is better, and earlier fields decide.
struct Objective {
  Loss loss;
  Cost cost = 0;
  std::int64_t unmet_preferences = 0;
  int packed_nodes = 0;       // under --pack, fewer nodes count for more than a wider spread
  std::int64_t crowding = 0;  // the sum of each workload's squared count in each zone
  int nodes = 0;
  std::int64_t millicores = 0;  // among equally priced nodes, the smaller is the safer guess

  auto operator<=>(const Objective&) const = default;
};

Loss loss_of(const ClusterFork& fork, const Outcome& outcome);

class Evaluator {
 public:
  Evaluator(const schedule::Cluster& cluster, const std::vector<PodId>& queue);

  Objective objective_of(const ClusterFork& fork, const Outcome& outcome);

 private:
  struct ShapeFacts {
    int workload = 0;
    int weight_of_own_host = 0;  // how much it prefers not to share a node with its own kind
  };
  using WorkloadIn = std::pair<int, int>;  // a zone or a node

  int zone_number(const Node& node);

  absl::flat_hash_map<ShapeId, ShapeFacts> shapes_;
  absl::flat_hash_map<std::string, int> zone_numbers_;
  absl::flat_hash_map<WorkloadIn, int> running_by_zone_;
};

}  // namespace kubestow::capacity
