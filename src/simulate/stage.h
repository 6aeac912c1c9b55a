#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "capacity/growth.h"
#include "simulate/script.h"

namespace kubestow::simulate {

// Thrown when a pod would preempt pods of teams that do not play. The caller may try again with them.
struct UncastVictims : std::exception {
  explicit UncastVictims(std::vector<const Team*> victims) : teams(std::move(victims)) {}
  std::vector<const Team*> teams;  // a null for a static pod
};

// A situation's cast and script, and a cluster that can be put into any of its states.
class Stage {
 public:
  // `offstage` are pods of the world that do not play, and are taken off their nodes.
  Stage(const World& world, Situation situation, const std::vector<PodPtr>& offstage = {});

  [[nodiscard]] const Cast& cast() const { return cast_; }
  [[nodiscard]] const Homes& homes() const { return *homes_; }
  [[nodiscard]] Script& script() const { return *script_; }
  [[nodiscard]] schedule::Cluster& cluster() const { return loan_.cluster(); }
  schedule::Scheduler& scheduler() { return loan_.scheduler(); }
  // An unbound pod for each role, which stays valid.
  [[nodiscard]] const std::vector<PodId>& examples() const { return examples_; }

  // It costs a look at each slot, and a bind or unbind for each that differs from the state before.
  void show(const State& state);
  // The same for a state that differs from the one before in this slot and in homes only.
  void show_slot(const State& state, std::uint32_t slot);
  // With none of the cast's pods, and before the event.
  void clear();
  // Valid until the next show().
  PodId pod(std::uint32_t slot);

  // The rest are about the state that is shown.
  [[nodiscard]] bool fits_somewhere(std::uint32_t slot);
  // For a pending pod that fits nowhere. Throws UncastVictims.
  std::vector<Move> preemptions(std::uint32_t slot);
  // Whether another pod of the node is as likely a victim, because which started first is not known.
  [[nodiscard]] bool has_tied_victims(const Move& preemption);
  // The nodes that the planner adds for the pending pods; perhaps none. Adds to `work`.
  Move growth(const State& state, std::int64_t& work);

 private:
  struct Double {  // a slot's pod in the cluster
    std::optional<PodId> live;
    std::optional<PodId> terminating;
    PodPtr terminating_pod;
    Slot shown;
  };

  [[nodiscard]] bool builds_on_shown(const State& state) const;
  void show_nodes(const State& state);
  void show_homes(const State& state, std::size_t claim);
  void put(std::uint32_t slot, const Slot& wanted);
  PodId id_of(std::uint32_t slot, const Slot& as);

  Cast cast_;

  std::vector<PodId> examples_;
  std::unique_ptr<Homes> homes_;  // outlives the loan, whose claims point into it
  World::Loan loan_;
  std::unique_ptr<Script> script_;
  schedule::Cluster::Checkpoint empty_{};
  std::vector<Double> doubles_;
  std::optional<capacity::Growth> growth_;
  State shown_;                                                            // but for its slots
  std::vector<std::pair<NodeId, std::shared_ptr<const Node>>> disrupted_;  // with what each was before
};

}  // namespace kubestow::simulate
