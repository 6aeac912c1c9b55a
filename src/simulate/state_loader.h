#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "capacity/cluster_fork.h"
#include "simulate/transitions.h"

namespace kubestow::simulate {

// Thrown when a pod would preempt pods of teams that do not play. The caller may try again with them.
struct UnsimulatedVictims : std::exception {
  explicit UnsimulatedVictims(std::vector<const ReplicaGroup*> victims)
      : replica_groups(std::move(victims)) {}
  std::vector<const ReplicaGroup*> replica_groups;  // a null for a static pod
};

// A situation's cast and script, and a cluster that can be put into any of its states.
class StateLoader {
 public:
  // `offstage` are pods of the world that do not play, and are taken off their nodes.
  StateLoader(const Baseline& baseline, Scenario scenario, const std::vector<PodPtr>& excluded_pods = {});

  [[nodiscard]] const StateLayout& layout() const { return layout_; }
  [[nodiscard]] const VolumeTopology& volume_topology() const { return *volume_topology_; }
  [[nodiscard]] Transitions& transitions() const { return *transitions_; }
  [[nodiscard]] schedule::Cluster& cluster() const { return lease_.cluster(); }
  schedule::Scheduler& scheduler() { return lease_.scheduler(); }
  // An unbound pod for each role, which stays valid.
  [[nodiscard]] const std::vector<PodId>& examples() const { return examples_; }

  // It costs a look at each slot, and a bind or unbind for each that differs from the state before.
  void load(const State& state);
  // The same for a state that differs from the one before in this slot and in homes only.
  void load_slot(const State& state, std::uint32_t slot);
  // With none of the cast's pods, and before the event.
  void clear();
  // Valid until the next show().
  PodId pod(std::uint32_t slot);

  // The rest are about the state that is shown.
  [[nodiscard]] bool fits_somewhere(std::uint32_t slot);
  // For a pending pod that fits nowhere. Throws UncastVictims.
  std::vector<Action> preemptions(std::uint32_t slot);
  // Whether another pod of the node is as likely a victim, because which started first is not known.
  [[nodiscard]] bool has_tied_victims(const Action& preemption);
  // The nodes that the planner adds for the pending pods; perhaps none. Adds to `work`.
  Action plan_new_nodes(const State& state, std::int64_t& work);

 private:
  struct SlotPods {  // a slot's pod in the cluster
    std::optional<PodId> live;
    std::optional<PodId> terminating;
    PodPtr terminating_pod;
    Slot loaded;
  };

  [[nodiscard]] bool builds_on_loaded(const State& state) const;
  void load_nodes(const State& state);
  void load_volume(const State& state, std::size_t claim);
  void put(std::uint32_t slot, const Slot& wanted);
  PodId id_of(std::uint32_t slot, const Slot& as);

  StateLayout layout_;

  std::vector<PodId> examples_;
  std::unique_ptr<VolumeTopology> volume_topology_;  // outlives the loan, whose claims point into it
  Baseline::ClusterLease lease_;
  std::unique_ptr<Transitions> transitions_;
  schedule::Cluster::Checkpoint empty_{};
  std::vector<SlotPods> slot_pods_;
  std::optional<capacity::ClusterFork> fork_;
  State loaded_;                                                           // but for its slots
  std::vector<std::pair<NodeId, std::shared_ptr<const Node>>> disrupted_;  // with what each was before
};

}  // namespace kubestow::simulate
