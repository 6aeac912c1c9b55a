#include "advise/rebalance/rebalance.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "advise/rebalance/spread_distance.h"
#include "capacity/eviction_ledger.h"
#include "schedule/possible_nodes.h"
#include "simulate/scenario.h"
#include "workload/eviction.h"

namespace kubestow::advise {
namespace {

// A replica group's running pods, as the moves so far have left them.
struct RunningReplicas {
  const simulate::ReplicaGroup* group;
  std::vector<PodId> pods;
  PodId example;       // an unbound pod of the group, from which its rules are read
  std::string reason;  // why the latest improve() found no move; empty if none was needed
};

// A candidate eviction, all of whose destinations improve the spread.
struct CandidateMove {
  std::size_t member = 0;  // the index in RunningReplicas::pods
  PodPtr replacement;
  NodeId to{};  // the destination that gives the distance `worst`
  schedule::NodeSet destinations;
  SpreadDistance::Distance worst{};
};

// Chooses evictions greedily, and applies each to its own copy of the cluster.
class Rebalancer {
 public:
  explicit Rebalancer(const simulate::Baseline& baseline)
      : baseline_(baseline),
        cluster_(baseline.snapshot()),
        scheduler_(cluster_, 0),
        addresses_(baseline.addresses()) {
    absl::flat_hash_map<const simulate::ReplicaGroup*, std::vector<PodId>> running;
    for (std::size_t index = 0; index < cluster_.pod_count(); ++index) {
      const auto pod = static_cast<PodId>(index);
      if (cluster_.pod(pod).active()) running[baseline.replica_group_of(cluster_.pod(pod))].push_back(pod);
    }
    for (const simulate::ReplicaGroup& group : baseline.replica_groups()) {
      const bool is_job = !group.pods.empty() && group.pods.front()->owner.kind == "Job";
      if (group.is_daemon() || !group.is_replaced() || is_job || running[&group].size() < 2) continue;
      // The example only shows the group's rules, even if the API server would refuse it.
      auto pod = std::make_shared<Pod>(*group.make(simulate::Revision::former, group.set.ordinal_at(0)));
      pod->blocker.reset();
      const PodId example = cluster_.add_pod(std::move(pod));
      if (scheduler_.would_try(example) && group.set.pod.node_name.empty())
        running_replicas_.push_back({&group, running[&group], example});
    }
  }

  Rebalancing run(const std::function<bool(const simulate::ReplicaGroup&)>& is_asked,
                  std::size_t most_moves) && {
    // One group's move may make room for another's, so the groups are visited until none moves. The loop ends
    // because each move lowers one group's distance and raises no other's.
    for (bool moved = true; moved;) {
      moved = false;
      for (RunningReplicas& replicas : running_replicas_) {
        while (result_.moves.size() < most_moves && (!is_asked || is_asked(*replicas.group)) &&
               improve(replicas))
          moved = true;
      }
    }
    for (const RunningReplicas& replicas : running_replicas_) {
      if (!replicas.reason.empty()) result_.left.push_back({replicas.group->workload, replicas.reason});
    }
    for (const auto& pod : baseline_.snapshot().pods) {
      if (pod->node_name.empty() && pod->active()) outcome_.pending.push_back({pod});
    }
    result_.spreads = spread_after(outcome_, baseline_.snapshot());
    return std::move(result_);
  }

 private:
  [[nodiscard]] NodeId node_of(PodId pod) const { return cluster_.state(pod).node.value(); }

  SpreadDistance spread_of(const RunningReplicas& replicas) {
    std::vector<NodeId> nodes;
    nodes.reserve(replicas.pods.size());
    for (const PodId pod : replicas.pods) nodes.push_back(node_of(pod));
    return {scheduler_, replicas.example, nodes};
  }

  // Returns why the pod should not be evicted, or an empty string if it may be.
  std::string blocker_of(PodId id) {
    const Pod& pod = cluster_.pod(id);
    const workload::Unmodelled unmodelled = cluster_.unmodelled(id);
    switch (
        workload::eviction_blocker(pod, unmodelled, cluster_.budgets_of(id), workload::kRebalancePolicy)) {
      case workload::EvictionBlocker::none:
        if (cluster_.nodes()[node_of(id)].is_unreachable()) return "a replica is on an unreachable node";
        if (const std::string reason =
                capacity::EvictionLedger(ledger_).book(cluster_, id, *replacement_of(pod));
            !reason.empty())
          return fmt::format("pod {} {}", pod.name, reason);
        return "";
      case workload::EvictionBlocker::local_storage:
        return "its pods keep data on their nodes, which an eviction would lose";
      case workload::EvictionBlocker::unmodelled_requirement:
        return fmt::format("a replica has {}", workload::describe(unmodelled.requirement));
      case workload::EvictionBlocker::unmodelled_scheduler:
        return "a replica belongs to a scheduler that is not modelled";
      case workload::EvictionBlocker::not_ready:
        return "a replica is not ready";
      case workload::EvictionBlocker::two_budgets:
        return "two budgets cover its pods, so none can be evicted";
      case workload::EvictionBlocker::budget: {
        const DisruptionBudget& budget = *cluster_.budgets_of(id)[0];
        return fmt::format("the budget {} allows no eviction{}", budget.name,
                           budget.sync_failure ? ", as its controller reports: " + *budget.sync_failure : "");
      }
      case workload::EvictionBlocker::no_controller:
        return "no controller would replace its pods";
      default:
        return "its pods are marked as not safe to evict";
    }
  }

  PodPtr replacement_of(const Pod& pod) { return cluster_.next_pods().replacement_for(pod); }

  // Returns every node that the replacement could get, whether it is scheduled while the old pod is still
  // terminating or afterwards. A StatefulSet creates it only afterwards. The result is empty if the
  // replacement could stay pending or preempt a pod.
  schedule::NodeSet destinations_after_evicting(const RunningReplicas& replicas, PodId pod,
                                                const PodPtr& replacement) {
    const schedule::Cluster::Checkpoint start = cluster_.checkpoint();
    const NodeId from = node_of(pod);
    const PodId next = cluster_.add_pod(replacement);
    cluster_.unbind(pod);
    schedule::NodeSet nodes = schedule::possible_nodes(scheduler_, next);
    if (!nodes.empty() && !replicas.group->is_stateful()) {
      std::shared_ptr<Pod>& leaving = terminating_[cluster_.state(pod).shape];
      if (!leaving) (leaving = std::make_shared<Pod>(cluster_.pod(pod)))->terminating = true;
      cluster_.bind(cluster_.add_pod(leaving), from);
      const schedule::NodeSet early = schedule::possible_nodes(scheduler_, next);
      nodes |= early;
      if (early.empty() && cluster_.has_bound_pod_below(replacement->priority()) &&
          !scheduler_.preemption(next).choices.empty())
        nodes.clear();
    }
    cluster_.rollback(start);
    return nodes;
  }

  // Returns the eviction of one pod with its worst outcome. Returns nothing if the replacement has no
  // destination, or if some destination does not improve the spread, has no address, or worsens the spread of
  // a group in `affected`.
  std::optional<CandidateMove> assess(const RunningReplicas& replicas, std::size_t member,
                                      SpreadDistance& spread, std::vector<SpreadDistance>& affected) {
    const PodId pod = replicas.pods[member];
    const NodeId from = node_of(pod);
    CandidateMove option{member, replacement_of(cluster_.pod(pod))};
    const schedule::NodeSet& destinations = option.destinations =
        destinations_after_evicting(replicas, pod, option.replacement);
    bool is_first = true;
    const auto after_move = [&](SpreadDistance& each, bool is_own, NodeId to) {
      each.move_pod(pod, is_own, from, to);
      const SpreadDistance::Distance distance = each.distance();
      each.move_pod(pod, is_own, to, from);
      return distance;
    };
    const SpreadDistance::Distance now = spread.distance();
    const auto is_no_better = [&](NodeId to) {
      const SpreadDistance::Distance distance = after_move(spread, true, to);
      if (std::exchange(is_first, false) || distance > option.worst) {
        option.to = to;
        option.worst = distance;
      }
      return distance >= now ||
             addresses_.shortage(index_of(to), network::address_need(*option.replacement->spec)) !=
                 network::Shortage::none ||
             std::ranges::any_of(affected, [&](SpreadDistance& other) {
               return after_move(other, false, to) > other.distance();
             });
    };
    return destinations.empty() || destinations.find_first(is_no_better) ? std::nullopt
                                                                         : std::optional(option);
  }

  // Returns the spread of each other group whose constraints count this group's pods.
  std::vector<SpreadDistance> affected_by(const RunningReplicas& replicas) {
    const Pod& pod = cluster_.pod(replicas.pods.front());
    std::vector<SpreadDistance> affected;
    for (const RunningReplicas& other : running_replicas_) {
      const Pod& example = cluster_.pod(other.example);
      const auto selects = [&](const SpreadConstraint& constraint) {
        return constraint.selector && constraint.selector->matches(*pod.labels);
      };
      if (&other != &replicas && example.ns == pod.ns && absl::c_any_of(example.spec->spread, selects))
        affected.push_back(spread_of(other));
    }
    return affected;
  }

  // Makes the move whose worst outcome is best, and returns whether there was one.
  bool improve(RunningReplicas& replicas) {
    SpreadDistance spread = spread_of(replicas);
    replicas.reason.clear();
    if (spread.distance() == SpreadDistance::Distance{}) return false;
    const simulate::ReplicaGroup& group = *replicas.group;
    std::string blocker;
    if (!simulate::ParticipantSpec{&group, group.set.wanted()}.is_steady())
      blocker = "not all its replicas are running";
    if (group.keeps_an_old_revision() || group.set.outdated)
      blocker = "a rollout is still to come, which will move its pods";
    if (!group.contradiction.empty()) blocker = group.contradiction;
    std::optional<CandidateMove> best;
    std::vector<SpreadDistance> affected = affected_by(replicas);
    absl::flat_hash_set<std::vector<std::int64_t>> tried;
    const bool may_move = blocker.empty();
    for (std::size_t member = 0; may_move && member < replicas.pods.size(); ++member) {
      const PodId pod = replicas.pods[member];
      if (std::string reason = blocker_of(pod); !reason.empty()) {
        blocker = std::move(reason);
        continue;
      }
      // In a large group, only one of the pods on nodes with equal keys is tried. This heuristic can miss a
      // move, but assess() checks every move that is proposed.
      const bool tries_every_pod = group.is_stateful() || replicas.pods.size() <= kMostPodsTriedSingly;
      if (!tries_every_pod && !tried.insert(spread.key_of(node_of(pod))).second) continue;
      std::optional<CandidateMove> option = assess(replicas, member, spread, affected);
      if (option && (!best || option->worst < best->worst)) best = std::move(option);
    }
    if (best) {
      carry_out(replicas, *best);
    } else {
      replicas.reason =
          fmt::format("{}, but {}", spread.complaint(),
                      blocker.empty() ? "no replacement is sure to land somewhere better" : blocker);
    }
    return best.has_value();
  }

  void carry_out(RunningReplicas& replicas, const CandidateMove& option) {
    const PodId pod = replicas.pods[option.member];
    const NodeId from = node_of(pod);
    ledger_.book(cluster_, pod, *option.replacement);
    const Relocation& move =
        result_.moves.emplace_back(Relocation{cluster_.state(pod).pod, cluster_.nodes().share(from),
                                              cluster_.nodes().share(option.to), option.destinations});
    std::erase_if(outcome_.placements,
                  [&](const capacity::Placement& placement) { return placement.pod == move.pod; });
    outcome_.preempted.push_back({move.pod, move.from});
    outcome_.placements.push_back({option.replacement, move.to});
    addresses_.stop_pod(index_of(from), network::address_need(*move.pod->spec));
    addresses_.start_pod(index_of(option.to), network::address_need(*option.replacement->spec));
    cluster_.unbind(pod);
    scheduler_.place(replicas.pods[option.member] = cluster_.add_pod(option.replacement), option.to);
  }

  static constexpr std::size_t kMostPodsTriedSingly = 32;

  const simulate::Baseline& baseline_;
  schedule::Cluster cluster_;
  schedule::Scheduler scheduler_;
  network::AddressLedger addresses_;
  capacity::EvictionLedger ledger_;

  std::vector<RunningReplicas> running_replicas_;
  absl::flat_hash_map<ShapeId, std::shared_ptr<Pod>> terminating_;
  capacity::Plan outcome_;  // the moves, in the form from which spreads are worked out
  Rebalancing result_;
};

}  // namespace

Rebalancing rebalance(const simulate::Baseline& baseline,
                      const std::function<bool(const simulate::ReplicaGroup&)>& is_asked,
                      std::size_t most_moves) {
  return Rebalancer(baseline).run(is_asked, most_moves);
}

}  // namespace kubestow::advise
