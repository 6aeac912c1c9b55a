#include "advise/rebalance/rebalance.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "advise/rebalance/balance.h"
#include "advise/rebalance/landings.h"
#include "schedule/unmodelled.h"
#include "simulate/situation.h"

namespace kubestow::advise {
namespace {

// A team's running pods, as the moves so far have left them.
struct Squad {
  const simulate::Team* team;
  std::vector<PodId> pods;
  PodId example;
  std::string reason;  // why its latest look found no move
};

struct Option {
  std::size_t member = 0;
  PodPtr replacement;
  NodeId to{};
  schedule::NodeSet landings;
  Balance::Distance worst{};
};

class Rebalancer {
 public:
  explicit Rebalancer(const simulate::World& world)
      : world_(world),
        cluster_(world.snapshot()),
        scheduler_(cluster_, 0),
        addresses_(world.addresses()),
        coverage_(world.coverage()) {
    absl::flat_hash_map<const simulate::Team*, std::vector<PodId>> running;
    for (std::size_t index = 0; index < cluster_.pod_count(); ++index) {
      const auto pod = static_cast<PodId>(index);
      if (cluster_.pod(pod).active()) running[world.team_of(cluster_.pod(pod))].push_back(pod);
    }
    for (const simulate::Team& team : world.teams()) {
      const bool is_job = !team.pods.empty() && team.pods.front()->owner.kind == "Job";
      if (team.is_daemon() || !team.is_replaced() || is_job || running[&team].size() < 2) continue;
      const PodId example = cluster_.add_pod(team.make(simulate::Age::former, team.set.first_ordinal));
      if (scheduler_.would_try(example) && team.set.pod.node_name.empty())
        squads_.push_back({&team, running[&team], example});
    }
  }

  Rebalancing run(const std::function<bool(const simulate::Team&)>& is_asked, std::size_t most_moves) && {
    // Each move lowers the sum of all distances, so this ends. One team's move may make room for another's.
    for (bool moved = true; moved;) {
      moved = false;
      for (Squad& squad : squads_) {
        while (result_.moves.size() < most_moves && (!is_asked || is_asked(*squad.team)) && improve(squad))
          moved = true;
      }
    }
    for (const Squad& squad : squads_) {
      if (!squad.reason.empty()) result_.left.push_back({squad.team->workload, squad.reason});
    }
    for (const auto& pod : world_.snapshot().pods) {
      if (pod->node_name.empty() && pod->active()) outcome_.pending.push_back({pod});
    }
    result_.spreads = spread_after(outcome_, world_.snapshot());
    return std::move(result_);
  }

 private:
  [[nodiscard]] NodeId node_of(PodId pod) const { return cluster_.state(pod).node.value(); }

  Balance balance_of(const Squad& squad) {
    std::vector<NodeId> nodes;
    nodes.reserve(squad.pods.size());
    for (const PodId pod : squad.pods) nodes.push_back(node_of(pod));
    return {scheduler_, squad.example, nodes};
  }

  // Why the pod should stay; empty if it may go.
  [[nodiscard]] std::string hold_on(PodId id) const {
    const Pod& pod = cluster_.pod(id);
    if (pod.evictability == Evictability::forbidden) return "its pods are marked as not safe to evict";
    if (const std::string what = schedule::unmodelled_requirement(cluster_, id); !what.empty())
      return "a replica has " + what;
    if (!pod.status.ready) return "a replica is not ready";
    if (const auto node = world_.find_node(pod.node_name); node && world_.node(*node).is_unreachable())
      return "a replica is on an unreachable node";
    const std::vector<const DisruptionBudget*> budgets = workload::budgets_of(pod, world_.snapshot());
    if (budgets.size() > 1) return "two budgets cover its pods, so none can be evicted";
    if (budgets.empty() ||
        coverage_[static_cast<std::size_t>(budgets[0] - world_.snapshot().budgets.data())].grants_eviction(
            *budgets[0], true))
      return "";
    return fmt::format("the budget {} allows no eviction", budgets[0]->name);
  }

  [[nodiscard]] static PodPtr replacement_of(const simulate::Team& team, const Pod& pod) {
    if (team.owner == nullptr) return workload::replacement_for(pod);
    if (team.is_stateful())
      return team.make(simulate::Age::former,
                       workload::ordinal_of(pod, team.set.name).value_or(team.set.first_ordinal));
    auto replacement = std::make_shared<Pod>(*team.make(simulate::Age::former, 0));
    if (replacement->claims.empty()) replacement->name = pod.name + "-replacement";
    return replacement;
  }

  // The replacement may be placed while the old pod is still terminating, or after. Empty if it could stay
  // pending or preempt.
  schedule::NodeSet landings_after_evicting(const Squad& squad, PodId pod, const PodPtr& replacement) {
    const schedule::Cluster::Checkpoint start = cluster_.checkpoint();
    const NodeId from = node_of(pod);
    const PodId next = cluster_.add_pod(replacement);
    cluster_.unbind(pod);
    schedule::NodeSet nodes = possible_landings(scheduler_, next);
    if (!nodes.empty() && !squad.team->is_stateful()) {
      std::shared_ptr<Pod>& leaving = terminating_[cluster_.state(pod).shape];
      if (!leaving) (leaving = std::make_shared<Pod>(cluster_.pod(pod)))->terminating = true;
      cluster_.bind(cluster_.add_pod(leaving), from);
      const schedule::NodeSet early = possible_landings(scheduler_, next);
      nodes |= early;
      if (early.empty() && cluster_.has_bound_pod_below(replacement->priority()) &&
          !scheduler_.preemption(next).choices.empty())
        nodes.clear();
    }
    cluster_.rollback(start);
    return nodes;
  }

  // The worst outcome of the move, unless some landing is no better than now.
  std::optional<Option> assess(const Squad& squad, std::size_t member, Balance& balance,
                               std::vector<Balance>& onlookers) {
    const PodId pod = squad.pods[member];
    const NodeId from = node_of(pod);
    Option option{member, replacement_of(*squad.team, cluster_.pod(pod))};
    const schedule::NodeSet& landings = option.landings =
        landings_after_evicting(squad, pod, option.replacement);
    bool is_first = true;
    const auto after_move = [&](Balance& each, bool is_own, NodeId to) {
      each.shift(pod, is_own, from, to);
      const Balance::Distance distance = each.distance();
      each.shift(pod, is_own, to, from);
      return distance;
    };
    const Balance::Distance now = balance.distance();
    const auto is_no_better = [&](NodeId to) {
      const Balance::Distance distance = after_move(balance, true, to);
      if (std::exchange(is_first, false) || distance > option.worst) {
        option.to = to;
        option.worst = distance;
      }
      return distance >= now ||
             addresses_.shortage(index_of(to), network::address_need(*option.replacement->spec)) !=
                 network::Shortage::none ||
             std::ranges::any_of(
                 onlookers, [&](Balance& other) { return after_move(other, false, to) > other.distance(); });
    };
    return landings.empty() || landings.find_first(is_no_better) ? std::nullopt : std::optional(option);
  }

  // The other teams whose constraints count this one's pods.
  std::vector<Balance> onlookers_of(const Squad& squad) {
    const Pod& pod = cluster_.pod(squad.pods.front());
    std::vector<Balance> onlookers;
    for (const Squad& other : squads_) {
      const Pod& example = cluster_.pod(other.example);
      const auto selects = [&](const SpreadConstraint& constraint) {
        return constraint.selector && constraint.selector->matches(*pod.labels);
      };
      if (&other != &squad && example.ns == pod.ns && absl::c_any_of(example.spec->spread, selects))
        onlookers.push_back(balance_of(other));
    }
    return onlookers;
  }

  bool improve(Squad& squad) {
    Balance balance = balance_of(squad);
    squad.reason.clear();
    if (balance.distance() == Balance::Distance{}) return false;
    const simulate::Team& team = *squad.team;
    std::string hold;
    if (!simulate::Player{&team, team.set.wanted()}.is_at_rest()) hold = "not all its replicas are running";
    if (team.keeps_an_old_revision() || team.set.outdated)
      hold = "a rollout is still to come, which will move its pods";
    std::optional<Option> best;
    std::vector<Balance> onlookers = onlookers_of(squad);
    absl::flat_hash_set<std::vector<std::int64_t>> tried;
    const bool may_move = hold.empty();
    for (std::size_t member = 0; may_move && member < squad.pods.size(); ++member) {
      const PodId pod = squad.pods[member];
      if (std::string reason = hold_on(pod); !reason.empty()) {
        hold = std::move(reason);
        continue;
      }
      // In a large team, one of the pods that are placed alike stands for the rest.
      const bool is_distinct = team.is_stateful() || squad.pods.size() <= kMostPodsTriedSingly;
      if (!is_distinct && !tried.insert(balance.key_of(node_of(pod))).second) continue;
      std::optional<Option> option = assess(squad, member, balance, onlookers);
      if (option && (!best || option->worst < best->worst)) best = std::move(option);
    }
    if (best) {
      carry_out(squad, *best);
    } else {
      squad.reason = fmt::format("{}, but {}", balance.complaint(),
                                 hold.empty() ? "no replacement is sure to land somewhere better" : hold);
    }
    return best.has_value();
  }

  void carry_out(Squad& squad, const Option& option) {
    const PodId pod = squad.pods[option.member];
    const NodeId from = node_of(pod);
    const Relocation& move =
        result_.moves.emplace_back(Relocation{cluster_.state(pod).pod, cluster_.nodes().share(from),
                                              cluster_.nodes().share(option.to), option.landings});
    std::erase_if(outcome_.placements,
                  [&](const capacity::Placement& placement) { return placement.pod == move.pod; });
    outcome_.preempted.push_back({move.pod, move.from});
    outcome_.placements.push_back({option.replacement, move.to});
    addresses_.stop_pod(index_of(from), network::address_need(*move.pod->spec));
    addresses_.start_pod(index_of(option.to), network::address_need(*option.replacement->spec));
    cluster_.unbind(pod);
    scheduler_.place(squad.pods[option.member] = cluster_.add_pod(option.replacement), option.to);
  }

  static constexpr std::size_t kMostPodsTriedSingly = 32;

  const simulate::World& world_;
  schedule::Cluster cluster_;
  schedule::Scheduler scheduler_;
  network::AddressLedger addresses_;
  const std::vector<workload::BudgetCoverage>& coverage_;
  std::vector<Squad> squads_;
  absl::flat_hash_map<ShapeId, std::shared_ptr<Pod>> terminating_;
  capacity::Plan outcome_;  // the moves, in the form from which spreads are worked out
  Rebalancing result_;
};

}  // namespace

Rebalancing rebalance(const simulate::World& world,
                      const std::function<bool(const simulate::Team&)>& is_asked, std::size_t most_moves) {
  return Rebalancer(world).run(is_asked, most_moves);
}

}  // namespace kubestow::advise
