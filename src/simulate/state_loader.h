#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "simulate/node_supply.h"
#include "simulate/transitions.h"

namespace kubestow::simulate {

// Above this many nodes, kube-scheduler looks at only some of those on which it could preempt.
inline constexpr std::size_t kPreemptionWindow = 100;

// Thrown when a pod would preempt pods that have no slot, so that no State can express the result. The caller
// may add the victims' groups to the scenario and try again.
struct UnsimulatedVictims : std::exception {};

// Writes states of a scenario into a schedule::Cluster, so that the scheduler can be asked about them. The
// state that the cluster holds is called the loaded state. The loader also owns the scenario's layout and
// transitions, so it is all that a search needs of the model. Only one thread at a time may use it.
class StateLoader {
 public:
  // `excluded_pods` are pods of the baseline that are not simulated, and are to be taken off their nodes. A
  // relaxed search accounts for them as hidden load.
  StateLoader(const Baseline& baseline, Scenario scenario, const std::vector<PodPtr>& excluded_pods = {});

  [[nodiscard]] const StateLayout& layout() const { return layout_; }
  [[nodiscard]] const VolumeTopology& volume_topology() const { return *volume_topology_; }
  [[nodiscard]] Transitions& transitions() const { return *transitions_; }
  [[nodiscard]] schedule::Cluster& cluster() const { return lease_.cluster(); }
  schedule::Scheduler& scheduler() { return lease_.scheduler(); }
  // An unbound pod for each slot class, to ask the scheduler about. These ids stay valid across loads.
  [[nodiscard]] const std::vector<PodId>& examples() const { return examples_; }

  // Makes `state` the loaded state. This costs a look at each slot, and a bind or unbind for each slot that
  // differs from the state loaded before. If a node or a volume has to be removed, it starts from clear().
  void load(const State& state);
  // A faster load() for a state that differs from the loaded one only in this slot and its claims' volumes.
  void load_slot(const State& state, std::uint32_t slot);
  // Resets the cluster to before the disruption, without the simulated pods and the added nodes.
  void clear();
  // The cluster's id for the slot's pod, when not terminating. It is valid until the next load() or clear().
  PodId pod(std::uint32_t slot);

  // Whether the scheduler would try the slot's pod, and finds a feasible node for it in the loaded state.
  [[nodiscard]] bool fits_somewhere(std::uint32_t slot);
  // Returns false if the slot's pod can never run on a node of the baseline, because its selectors admit none
  // that is large enough. This may be asked while any state is loaded.
  bool has_possible_node(std::uint32_t slot);
  // Returns an action for each node that preemption might choose in the loaded state, or none if the pod
  // cannot preempt. The pod must be pending and fit nowhere. Throws UnsimulatedVictims.
  std::vector<Action> preemptions(std::uint32_t slot);
  // Whether, in the loaded state, the node has a different kind of pod that is as likely a victim as one of
  // those chosen, because their priorities are equal and which started first is not known. If so,
  // preemptions() may have missed an outcome.
  [[nodiscard]] bool has_tied_victims(const Action& preemption);
  // Returns an `add_nodes` action with the nodes that the planner adds for the pending pods, which may be
  // none. `state` must be loaded. Adds the planner's cost, in search steps, to `work`.
  Action plan_new_nodes(const State& state, std::int64_t& work);
  // Starts a what-if on the loaded state, in which only the nodes that an autoscaler could add have headroom.
  [[nodiscard]] capacity::ClusterFork branch();
  // The measures of the baseline's shortlist, which are made on first use.
  capacity::Estimates& estimates();
  // Whether the scheduler can neither bind a pending pod nor let one preempt in `state`, which must be
  // loaded.
  bool is_scheduler_idle(const State& state);
  // Returns the nodes that `plan` would add for these unbound pods in the loaded state.
  std::vector<capacity::OfferingId> nodes_for(std::vector<PodId> pods);

 private:
  // A slot's pod as the cluster knows it, in a live and a terminating version. Each is added on first use.
  struct SlotPods {
    std::optional<PodId> live;
    std::optional<PodId> terminating;
    PodPtr terminating_pod;
  };

  [[nodiscard]] bool builds_on_loaded(const State& state) const;
  capacity::ClusterFork& fork();
  capacity::Estimates& estimates_for(const State& state, const std::vector<PodId>& queue);
  void load_nodes(const State& state);
  void remove_deleted_nodes(const State& state);
  void load_volume(const State& state, std::size_t claim);
  void put(std::uint32_t slot, const Slot& wanted);
  PodId id_of(std::uint32_t slot, const Slot& as);

  StateLayout layout_;

  std::vector<PodId> examples_;
  // The topology must outlive the lease, since the claims in the leased cluster point to its volumes.
  std::unique_ptr<VolumeTopology> volume_topology_;
  Baseline::ClusterLease lease_;
  std::unique_ptr<Transitions> transitions_;
  schedule::Cluster::Checkpoint empty_{};  // what clear() rolls back to
  std::vector<SlotPods> slot_pods_;
  std::vector<std::optional<bool>> has_possible_node_;  // by slot class; filled on first use
  absl::flat_hash_map<PodId, std::uint32_t> slot_of_;   // for each id in slot_pods_
  // The latest plans, each with its state. Many runs share the state before the disruption.
  std::deque<std::pair<State, Action>> plans_;
  std::optional<capacity::ClusterFork> fork_;     // holds the added nodes; made on first use
  std::optional<capacity::Estimates> estimates_;  // made on first use
  // By all that decides the shortlist for some pods: the epoch, the nodes that were added, and the pods'
  // shapes.
  std::map<std::tuple<std::uint32_t, std::vector<capacity::OfferingId>, std::vector<ShapeId>>,
           capacity::Estimates>
      estimates_by_queue_;
  State loaded_;
  // The nodes that are tainted or cordoned in the loaded state, each with its original.
  std::map<NodeId, std::shared_ptr<const Node>> disrupted_;
};

}  // namespace kubestow::simulate
