#pragma once

#include <memory>
#include <string>
#include <vector>

#include "simulate/homes.h"
#include "simulate/quota_ledger.h"

namespace kubestow::simulate {

// What controllers, kubelets and operators may do next, as moves from one state to another. It never asks
// the scheduler. This class keeps each team at its size; each event has a subclass.
class Script {
 public:
  Script(const Cast& cast, const Homes& homes) : cast_(cast), homes_(homes), quotas_(cast) {}
  virtual ~Script() = default;

  [[nodiscard]] State opening() const;
  // A `bind` has no node yet, and may turn out to have none.
  [[nodiscard]] std::vector<Move> moves(const State& state) const;
  // Whether `advance` follows when nothing else can happen.
  [[nodiscard]] virtual bool goes_on(const State& state) const;
  // False, with nothing changed, if moves since the listing have overtaken this one.
  bool apply(State& state, const Move& move) const;

  // Why the part's controller cannot create a pod that it wants; empty if it can, or wants none.
  [[nodiscard]] std::string creation_refusal(const State& state, const Part& part) const;
  // The eviction API's reason for refusing the pod; empty if it would not.
  [[nodiscard]] virtual std::string eviction_refusal(const State& /*state*/, std::uint32_t /*slot*/) const {
    return "";
  }
  [[nodiscard]] bool has_quota(std::size_t part) const { return quotas_.limits(part); }

  // Lets deleted pods go at once, for a search in which no rule sees them.
  void skip_termination() { skips_termination_ = true; }

 protected:
  [[nodiscard]] const Cast& cast() const { return cast_; }
  [[nodiscard]] bool rolls(const State& state, const Part& part) const {
    return state.act > 0 && cast_.situation.event == Event::rollout && &part == cast_.parts.data();
  }

  // The absent slots that the part's controller wants to fill now, in order.
  [[nodiscard]] virtual std::vector<std::uint32_t> vacancies(const State& state, const Part& part) const;
  // The part's old pods, and how many of them its ReplicaSets have yet to pick for deletion.
  struct Surplus {
    SlotRange among;
    int count = 0;
  };
  [[nodiscard]] virtual Surplus surplus(const State& state, const Part& part) const;
  virtual void add_event_moves(const State& /*state*/, std::vector<Move>& /*moves*/) const {}
  // State::act has just gone up.
  virtual void begin_act(State& /*state*/) const {}
  [[nodiscard]] virtual Phase phase_when_bound(const State& /*state*/, const Move& /*bind*/) const {
    return Phase::ready;
  }

  [[nodiscard]] bool quota_admits(const State& state, std::uint32_t slot) const {
    return quotas_.refusal(state, slot).empty();
  }
  static std::vector<std::uint32_t> absent_slots(const State& state, SlotRange range, int most);
  // The seat's `next` or `refill`, for each empty seat that a StatefulSet's order allows to be filled.
  static std::vector<std::uint32_t> seat_vacancies(const State& state, const Part& part,
                                                   std::size_t first_next);

 private:
  bool change(State& state, const Move& move) const;
  void place(State& state, const Move& move) const;
  void stop(State& state, std::uint32_t slot) const;
  void create_pods(State& state, const Part& part) const;

  const Cast& cast_;
  const Homes& homes_;
  QuotaLedger quotas_;
  bool skips_termination_ = false;
};

std::unique_ptr<Script> make_deployment_rollout(const Cast& cast, const Homes& homes);
std::unique_ptr<Script> make_stateful_rollout(const Cast& cast, const Homes& homes);
std::unique_ptr<Script> make_daemon_rollout(const Cast& cast, const Homes& homes);
std::unique_ptr<Script> make_outage(const Cast& cast, const Homes& homes);
std::unique_ptr<Script> make_drain(const Cast& cast, const Homes& homes);
// The one for the cast's event.
std::unique_ptr<Script> make_script(const Cast& cast, const Homes& homes);

// A Deployment's limits at this size, as its controller rounds them.
struct RollingLimits {
  int surge = 0;
  int unavailable = 0;
};
RollingLimits deployment_limits(const UpdateStrategy& update, int replicas);

}  // namespace kubestow::simulate
