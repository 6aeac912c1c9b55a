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

// What make_plan() may do.
struct PlanOptions {
  bool add_nodes = true;
  bool pack = false;  // whether kubestow picks each pod's node, rather than the scheduler
  bool scale_down = false;
  std::uint64_t seed = 0;  // breaks the scheduler's ties
  // If not, any new nodes that run the pods will do, and Plan::lower_bound is left at 0.
  bool minimises_cost = true;
};

// A pod and the node to which a plan binds it, or from which a plan preempts it.
struct Placement {
  PodPtr pod;
  std::shared_ptr<const Node> node;
};

// The result of `kubestow plan`: where pods go, which stay pending, and which nodes to add and remove.
struct Plan {
  std::vector<Placement> placements;  // in the order of scheduling; includes pods that move
  std::vector<StuckPod> pending;
  std::vector<Placement> preempted;  // the victims, with the nodes that they leave
  std::vector<NewNode> new_nodes;
  ScaleDown scale_down;
  // The total cost of `new_nodes`.
  Cost cost = 0;
  // No set of new nodes that runs the same pods costs less than this.
  Cost lower_bound = 0;
  Cost current_cost = 0;  // of the nodes in the input
  // With PlanOptions::scale_down, no set of nodes that holds all the pods costs less than this.
  std::optional<Cost> total_lower_bound;
  bool has_list_prices = false;  // whether some added or removed node has a price that the user did not give
  std::vector<SubnetUse> subnets;
  Warnings warnings;

  // Returns the total cost of the nodes that scale-down removes.
  [[nodiscard]] Cost saving() const;
};

// Tells which bound pods do not keep running on their nodes under a plan: those that are preempted, moved or
// stuck, and those on a removed node. The plan must outlive this object.
class Departures {
 public:
  explicit Departures(const Plan& plan);
  [[nodiscard]] bool includes(const Pod& pod) const {
    return pods_.contains(Name(pod.ns, pod.name)) || nodes_.contains(pod.node_name);
  }

 private:
  using Name = std::pair<std::string_view, std::string_view>;

  absl::flat_hash_set<Name> pods_;
  absl::flat_hash_set<std::string> nodes_;
};

// These add to a plan the nodes that the fork has added, and the pods that the outcome places and preempts.
void list_new_nodes(const ClusterFork& fork, Plan& plan);
void list_pods(const schedule::Cluster& cluster, const Outcome& outcome, Plan& plan);

// Works as make_plan() without scale-down, on a fork that the caller goes on using.
Outcome place_pending_pods(ClusterFork& fork, const PlanOptions& options, Warnings& warnings);

// Places the snapshot's pending pods as kube-scheduler would, after adding the nodes that they need, and
// leaves the cluster in that state. Throws InputError for a node group that cannot be used. `on_indexed` is
// called after the work on nodes and running pods, and before the work on pending pods.
Plan make_plan(schedule::Cluster& cluster, const PlanOptions& options,
               const std::function<void()>& on_indexed = {});

}  // namespace kubestow::capacity
