#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "simulate/address_limits.h"
#include "simulate/admission_ledger.h"
#include "simulate/volume_topology.h"

namespace kubestow::simulate {

// The transition relation: what controllers, kubelets and operators may do next in a state, and the state
// that results. It never asks the scheduler, so the caller chooses the node of each `bind` and supplies the
// `preempt` and `add_nodes` actions.
//
// This base class keeps each participant at its wanted size, which is all that Disruption::none needs. Each
// disruption has a subclass in disruptions/.
class Transitions {
 public:
  Transitions(const StateLayout& layout, const VolumeTopology& volume_topology)
      : layout_(layout), volume_topology_(volume_topology), admission_(layout), address_limits_(layout) {}
  virtual ~Transitions() = default;

  // The state from which every run starts: the pods of the input, and the missing replicas as pending pods.
  // Replicas that admission may refuse are left to `create` actions.
  [[nodiscard]] State initial_state() const;
  // Lists the actions that are enabled in the state. Every pending pod gets a `bind` without a node, even if
  // it turns out to fit nowhere.
  [[nodiscard]] std::vector<Action> actions(const State& state) const;
  // A faster actions() for a caller that knows which slots are not Slot::is_at_rest(). They must be in order.
  using BusySlots = std::span<const std::uint32_t>;
  [[nodiscard]] std::vector<Action> actions(const State& state, BusySlots busy) const;
  // Lists the steps that an upgrade's provider may take, if the scheduler is idle. See Procedure.
  [[nodiscard]] virtual std::vector<Action> provider_steps(const State& /*state*/) const { return {}; }
  // Whether `next_epoch` follows when nothing else can happen. If not, such a state is final.
  [[nodiscard]] virtual bool has_next_epoch(const State& state) const;
  // Applies an action, and creates the pods that its controller wants as a result. A caller may apply several
  // actions from one call of actions(). If the earlier ones have used up the quota, surplus or disruption
  // budget that this one needs, it returns false and changes nothing. An action that is about one pod changes
  // only the slots of that pod's participant, and of its victims' participants.
  bool apply(State& state, const Action& action) const;

  // The API server's refusal that keeps the participant's controller from creating its next pod. Null if the
  // pod would be admitted, or if the controller wants none.
  [[nodiscard]] PodBlockerPtr creation_blocker(const State& state, const Participant& participant) const;
  // The eviction API's reason for refusing to evict the slot's pod; empty if it would evict it.
  [[nodiscard]] virtual std::string eviction_blocker(const State& /*state*/, std::uint32_t /*slot*/) const {
    return "";
  }
  // Whether the API server could refuse a pod of the participant at this index.
  [[nodiscard]] bool may_be_refused(std::size_t participant) const { return admission_.limits(participant); }

  [[nodiscard]] const AddressLimits& address_limits() const { return address_limits_; }
  // Gives every pod an address. This is sound only for pods that are sure to get one.
  void lift_address_limits() { address_limits_.lift(); }

  // Makes deleted pods disappear at once, except on unreachable nodes, which saves states. This is sound only
  // in a search where terminating pods merely delay other pods or keep them off a node. RelaxedSearch decides
  // when that is so.
  void skip_termination() { skips_termination_ = true; }

 protected:
  [[nodiscard]] const StateLayout& layout() const { return layout_; }
  // Whether the participant is the one that is rolled out, and its rollout has begun.
  [[nodiscard]] bool rolls(const State& state, const Participant& participant) const {
    return state.epoch > 0 && layout_.scenario.disruption == Disruption::rollout &&
           &participant == layout_.participants.data();
  }

  // The absent slots in which the participant's controller wants to create pods in this state, in order.
  [[nodiscard]] virtual std::vector<std::uint32_t> vacancies(const State& state,
                                                             const Participant& participant) const;
  // The slots from which a participant's ReplicaSets delete pods, and how many pods they have yet to pick. A
  // count of zero or less means none.
  struct Surplus {
    SlotRange among;
    int count = 0;
  };
  [[nodiscard]] virtual Surplus surplus(const State& state, const Participant& participant) const;
  // Appends the actions that are particular to the disruption. It is called only after epoch 0.
  virtual void add_disruption_actions(const State& /*state*/, BusySlots /*busy*/,
                                      std::vector<Action>& /*actions*/) const {}
  // Applies the immediate effects of a new epoch. It is called just after State::epoch has gone up.
  virtual void begin_epoch(State& /*state*/) const {}
  [[nodiscard]] virtual Phase phase_when_bound(const State& /*state*/, const Action& /*bind*/) const {
    return Phase::ready;
  }

  // Applies one of provider_steps().
  virtual void take_provider_step(State& /*state*/, const Action& /*step*/) const {}
  // Called once the participant with this index has lost a pod.
  virtual void note_loss(State& /*state*/, std::size_t /*participant*/) const {}

  // Whether the slot's starting pod can become ready in this state.
  [[nodiscard]] virtual bool can_start(const State& /*state*/, std::uint32_t /*slot*/) const { return true; }

  [[nodiscard]] bool is_admitted(const State& state, std::uint32_t slot) const {
    return !admission_.blocker(state, slot);
  }
  // The first absent slots of the range, up to `most` of them.
  static std::vector<std::uint32_t> absent_slots(const State& state, SlotRange range, int most);
  // The slot to fill for each identity that has no pod, not even a terminating one: its `next` slot from the
  // index `first_updated` on, and its `replacement` slot below that. For an OrderedReady StatefulSet, the
  // list stops at the first ordinal without a ready pod.
  static std::vector<std::uint32_t> identity_vacancies(const State& state, const Participant& participant,
                                                       std::size_t first_updated);
  void create_pods(State& state, const Participant& participant) const;

 private:
  bool change(State& state, const Action& action) const;
  void place(State& state, const Action& action) const;
  void stop(State& state, std::uint32_t slot) const;

  const StateLayout& layout_;
  const VolumeTopology& volume_topology_;
  AdmissionLedger admission_;
  AddressLimits address_limits_;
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
std::unique_ptr<Transitions> make_upgrade(const StateLayout& layout, const VolumeTopology& volume_topology);
// Makes the transitions for the disruption of the layout's scenario. Both arguments must outlive the result.
std::unique_ptr<Transitions> make_transitions(const StateLayout& layout,
                                              const VolumeTopology& volume_topology);

// A Deployment's maxSurge and maxUnavailable, as numbers of pods.
struct RollingLimits {
  int surge = 0;
  int unavailable = 0;
};
// Works out the limits at this size, rounded as the Deployment controller does and capped at `replicas`.
// Recreate counts as no surge with every replica unavailable.
RollingLimits deployment_limits(const UpdateStrategy& update, int replicas);

}  // namespace kubestow::simulate
