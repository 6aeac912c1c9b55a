#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "simulate/script.h"

namespace kubestow::simulate {
namespace {

// `kubectl drain --ignore-daemonsets --force --delete-emptydir-data`. An upgrade that hangs at a node
// goes on to the next, so that every workload is judged on its own pods.
class Drain final : public Script {
 public:
  Drain(const Cast& cast, const Homes& homes) : Script(cast, homes), budgets_by_role_(cast.roles.size()) {
    const std::vector<DisruptionBudget>& budgets = cast.world.snapshot().budgets;
    for (std::size_t index = 0; index < cast.roles.size(); ++index) {
      const Role& role = cast.roles[index];
      for (const DisruptionBudget* budget :
           workload::budgets_of(*cast.pods[role.slots.first], cast.world.snapshot())) {
        const workload::BudgetCoverage& coverage =
            cast.world.coverage()[static_cast<std::size_t>(budget - budgets.data())];
        join(accounts_.try_emplace(budget, Account{coverage, {}}).first->second, *budget, role);
        budgets_by_role_[index].push_back(budget);
      }
    }
  }

  [[nodiscard]] bool goes_on(const State& state) const override { return state.act < last_act(); }

  [[nodiscard]] std::string eviction_refusal(const State& state, std::uint32_t slot) const override {
    const std::vector<const DisruptionBudget*>& budgets = budgets_by_role_[cast().role_of[slot]];
    const Phase phase = state.slots[slot].phase;
    if (budgets.empty() || phase == Phase::starting || cast().pods[slot]->status.without_sandbox) return "";
    if (budgets.size() > 1) {
      return fmt::format(
          "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support. "
          "They are {} and {}",
          budgets[0]->name, budgets[1]->name);
    }
    const Account& account = accounts_.at(budgets[0]);
    workload::BudgetCoverage coverage = account.outside_the_cast;
    for (const Role* role : account.roles)
      coverage.healthy +=
          role->slots.count(state, [](const Slot& each) { return each.phase == Phase::ready; });
    if (coverage.grants_eviction(*budgets[0], phase == Phase::ready)) return "";
    const std::optional<int> desired = coverage.desired_healthy(*budgets[0]);
    return "Cannot evict pod as it would violate the pod's disruption budget. The disruption budget " +
           budgets[0]->name +
           (desired ? fmt::format(" needs {} healthy pods and has {} currently", *desired, coverage.healthy)
                    : " has no size to count from, and so allows none");
  }

 private:
  struct Account {
    workload::BudgetCoverage outside_the_cast;  // but with the scale of all
    std::vector<const Role*> roles;
  };

  void join(Account& account, const DisruptionBudget& budget, const Role& role) const {
    workload::BudgetCoverage& coverage = account.outside_the_cast;
    if (account.roles.empty() || account.roles.back()->part != role.part) {
      const Player& player = cast().parts[role.part].player;
      const Team& team = *player.team;
      coverage.healthy -= static_cast<int>(absl::c_count_if(team.pods, [&](const PodPtr& pod) {
        return pod->active() && !pod->node_name.empty() && pod->status.ready && budget.covers(*pod);
      }));
      if (coverage.scale && team.can_scale()) *coverage.scale += player.wanted - team.set.wanted();
    }
    account.roles.push_back(&role);
  }

  [[nodiscard]] bool upgrades() const { return cast().situation.event == Event::upgrade; }
  [[nodiscard]] std::size_t last_act() const { return upgrades() ? cast().world.node_count() + 1 : 1; }

  void begin_act(State& state) const override {
    for (std::uint32_t index = 0; index < state.slots.size(); ++index) {
      Slot& slot = state.slots[index];
      if (slot.mark == Mark::summoned) slot.mark = Mark::held;
      if (!slot.running() || cast().pods[index]->is_daemon()) continue;
      if (upgrades() ? index_of(slot.node) + 1 == state.act : cast().is_hit(slot.node, state))
        slot.mark = Mark::summoned;
    }
  }

  // Only a budget tells a pod that is starting from one that is ready, and only when its own turn comes.
  [[nodiscard]] Phase phase_when_bound(const State& state, const Move& bind) const override {
    const bool matters = upgrades() && state.act > 0 && index_of(bind.node) >= state.act &&
                         !budgets_by_role_[cast().role_of[bind.slot]].empty();
    return matters ? Phase::starting : Phase::ready;
  }

  void add_event_moves(const State& state, std::vector<Move>& moves) const override {
    bool emptied = true;
    for (std::uint32_t index = 0; index < state.slots.size(); ++index) {
      const Slot& slot = state.slots[index];
      if (slot.mark == Mark::summoned && eviction_refusal(state, index).empty())
        moves.push_back({Verb::evict, index});
      emptied = emptied && slot.mark != Mark::summoned && slot.phase != Phase::terminating;
    }
    if (emptied && goes_on(state)) moves.push_back({Verb::advance});
  }

  absl::flat_hash_map<const DisruptionBudget*, Account> accounts_;
  std::vector<std::vector<const DisruptionBudget*>> budgets_by_role_;
};

}  // namespace

std::unique_ptr<Script> make_drain(const Cast& cast, const Homes& homes) {
  return std::make_unique<Drain>(cast, homes);
}

}  // namespace kubestow::simulate
