#pragma once

#include <memory>
#include <string>
#include <vector>

#include "simulate/quota_ledger.h"
#include "simulate/volume_topology.h"

namespace kubestow::simulate {

// What controllers, kubelets and operators may do next, as moves from one state to another. It never asks
// the scheduler. This class keeps each team at its size; each event has a subclass.
class Transitions {
 public:
  Transitions(const StateLayout& layout, const VolumeTopology& volume_topology)
      : layout_(layout), volume_topology_(volume_topology), quotas_(layout) {}
  virtual ~Transitions() = default;

  [[nodiscard]] State initial_state() const;
  // A `bind` has no node yet, and may turn out to have none.
  [[nodiscard]] std::vector<Action> actions(const State& state) const;
  // Whether `advance` follows when nothing else can happen.
  [[nodiscard]] virtual bool has_next_epoch(const State& state) const;
  // False, with nothing changed, if moves since the listing have overtaken this one.
  bool apply(State& state, const Action& action) const;

  // Why the part's controller cannot create a pod that it wants; empty if it can, or wants none.
  [[nodiscard]] std::string creation_blocker(const State& state, const Participant& participant) const;
  // The eviction API's reason for refusing the pod; empty if it would not.
  [[nodiscard]] virtual std::string eviction_blocker(const State& /*state*/, std::uint32_t /*slot*/) const {
    return "";
  }
  [[nodiscard]] bool has_quota(std::size_t participant) const { return quotas_.limits(participant); }

  // Lets deleted pods go at once, for a search in which no rule sees them.
  void skip_termination() { skips_termination_ = true; }

 protected:
  [[nodiscard]] const StateLayout& layout() const { return layout_; }
  [[nodiscard]] bool rolls(const State& state, const Participant& participant) const {
    return state.epoch > 0 && layout_.scenario.disruption == Disruption::rollout &&
           &participant == layout_.participants.data();
  }

  // The absent slots that the part's controller wants to fill now, in order.
  [[nodiscard]] virtual std::vector<std::uint32_t> vacancies(const State& state,
                                                             const Participant& participant) const;
  // The part's old pods, and how many of them its ReplicaSets have yet to pick for deletion.
  struct Surplus {
    SlotRange among;
    int count = 0;
  };
  [[nodiscard]] virtual Surplus surplus(const State& state, const Participant& participant) const;
  virtual void add_disruption_actions(const State& /*state*/, std::vector<Action>& /*moves*/) const {}
  // State::act has just gone up.
  virtual void begin_epoch(State& /*state*/) const {}
  [[nodiscard]] virtual Phase phase_when_bound(const State& /*state*/, const Action& /*bind*/) const {
    return Phase::ready;
  }

  [[nodiscard]] bool quota_admits(const State& state, std::uint32_t slot) const {
    return quotas_.prefilter_reason(state, slot).empty();
  }
  static std::vector<std::uint32_t> absent_slots(const State& state, SlotRange range, int most);
  // The seat's `next` or `refill`, for each empty seat that a StatefulSet's order allows to be filled.
  static std::vector<std::uint32_t> identity_vacancies(const State& state, const Participant& participant,
                                                       std::size_t first_updated);

 private:
  bool change(State& state, const Action& action) const;
  void place(State& state, const Action& action) const;
  void stop(State& state, std::uint32_t slot) const;
  void create_pods(State& state, const Participant& participant) const;

  const StateLayout& layout_;
  const VolumeTopology& volume_topology_;
  QuotaLedger quotas_;
  bool skips_termination_ = false;
};

std::unique_ptr<Transitions> make_deployment_rollout(const StateLayout& layout,
                                                     const VolumeTopology& volume_topology);
std::unique_ptr<Transitions> make_stateful_rollout(const StateLayout& layout,
                                                   const VolumeTopology& volume_topology);
std::unique_ptr<Transitions> make_daemon_rollout(const StateLayout& layout,
                                                 const VolumeTopology& volume_topology);
std::unique_ptr<Transitions> make_outage(const StateLayout& layout, const VolumeTopology& volume_topology);
std::unique_ptr<Transitions> make_drain(const StateLayout& layout, const VolumeTopology& volume_topology);
// The one for the cast's event.
std::unique_ptr<Transitions> make_transitions(const StateLayout& layout,
                                              const VolumeTopology& volume_topology);

// A Deployment's limits at this size, as its controller rounds them.
struct RollingLimits {
  int surge = 0;
  int unavailable = 0;
};
RollingLimits deployment_limits(const UpdateStrategy& update, int replicas);

}  // namespace kubestow::simulate
