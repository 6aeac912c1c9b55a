#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "capacity/scale_down.h"
#include "capacity/stuck.h"
#include "capacity/subnets.h"

namespace kubestow::capacity {

struct PlanOptions {
  bool add_nodes = true;
  bool pack = false;
  bool scale_down = false;
  std::uint64_t seed = 0;
};

struct Placement {
  PodPtr pod;
  std::shared_ptr<const Node> node;
};

struct NewNode {
  std::shared_ptr<const Node> node;
  std::string group;
  std::string subnet;
  Cost cost = 0;
};

NewNode new_node_of(const ClusterFork& fork, const ClusterFork::Added& added);

struct Plan {
  std::vector<Placement> placements;  // in the order of scheduling; includes pods that move
  std::vector<StuckPod> pending;
  std::vector<Placement> preempted;  // with the nodes that they leave
  std::vector<NewNode> new_nodes;
  ScaleDown scale_down;
  Cost cost = 0;
  Cost lower_bound = 0;
  std::vector<SubnetUse> subnets;
  Warnings warnings;

  [[nodiscard]] Cost saving() const;
};

// Tells the bound pods that a plan takes off their nodes.
class Departures {
 public:
  explicit Departures(const Plan& plan);
  [[nodiscard]] bool includes(const Pod& pod) const {
    return pods_.contains(&pod) || nodes_.contains(pod.node_name);
  }

 private:
  absl::flat_hash_set<const Pod*> pods_;
  absl::flat_hash_set<std::string> nodes_;
};

// Places the snapshot's pending pods as kube-scheduler would, on the cluster grown by the nodes that
// they need. The cluster is left in that state. Throws InputError for a group that cannot be used.
// `on_indexed` is called between the work on nodes and running pods, and that on pending ones.
Plan make_plan(schedule::Cluster& cluster, const PlanOptions& options,
               const std::function<void()>& on_indexed = {});

}  // namespace kubestow::capacity
