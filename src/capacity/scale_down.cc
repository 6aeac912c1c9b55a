#include "capacity/scale_down.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "capacity/objective.h"
#include "schedule/diagnosis.h"
#include "schedule/spread_rules.h"

namespace kubestow::capacity {
namespace {

// Says why scale-down may not evict the pod, in words that follow "pod NAME". The result is empty if the pod
// may be evicted.
std::string describe_eviction_blocker(const schedule::Cluster& cluster, PodId id,
                                      const workload::EvictionPolicy& policy) {
  using workload::EvictionBlocker;
  const Pod& pod = cluster.pod(id);
  const workload::Unmodelled unmodelled = cluster.unmodelled(id);
  const auto budget_name = [&](std::size_t index) {
    return workload::budgets_of(pod, cluster.snapshot())[index]->name;
  };
  switch (workload::eviction_blocker(pod, unmodelled, cluster.snapshot(), policy)) {
    case EvictionBlocker::none:
      break;
    case EvictionBlocker::unmodelled_requirement:
      return fmt::format("has {}", workload::describe(unmodelled.requirement));
    case EvictionBlocker::unmodelled_scheduler:
      return "belongs to a scheduler that is not modelled";
    case EvictionBlocker::annotation:
      return "is annotated as not safe to evict";
    case EvictionBlocker::not_ready:
      return "is not ready";
    case EvictionBlocker::two_budgets:
      return fmt::format("is under two budgets, {} and {}, so the API refuses to evict it", budget_name(0),
                         budget_name(1));
    case EvictionBlocker::budget:
      return fmt::format("is under the budget {}, which allows no disruption", budget_name(0));
    case EvictionBlocker::no_controller:
      return "has no controller that would replace it";
    case EvictionBlocker::system_pod:
      return "is in kube-system and has no budget";
    case EvictionBlocker::local_storage:
      return "has local storage";
  }
  return "";
}

// Returns the spread rules that the pod's workload declares, with its pods counted on their current nodes.
std::vector<schedule::DeclaredSpread> declared_spread_now(schedule::Scheduler& scheduler, PodId pod) {
  const schedule::Cluster& cluster = scheduler.cluster();
  return schedule::declared_spread(scheduler.incoming(pod), [&] {
    const Pod& own = cluster.pod(pod);
    std::vector<NodeId> nodes;
    cluster.nodes().present().for_each([&](NodeId node) {
      for (const PodId id : cluster.pods_on(node)) {
        const Pod& other = cluster.pod(id);
        if (id == pod ||
            (own.workload && other.workload == own.workload && other.ns == own.ns && other.active()))
          nodes.push_back(node);
      }
    });
    return nodes;
  });
}

// The limit that one spread constraint puts on the removal of a node.
struct SkewLimit {
  int skew = 0;     // maxSkew, or the skew before the removal if that is larger
  int domains = 0;  // the number of domains that still count, even if one loses its last node
};

std::vector<SkewLimit> skew_limits(schedule::Scheduler& scheduler, PodId pod) {
  std::vector<SkewLimit> limits;
  for (schedule::DeclaredSpread& spread : declared_spread_now(scheduler, pod)) {
    schedule::SpreadRule& rule = spread.rule;
    // A zone still counts after its last node is removed. Otherwise, emptying a zone would always look like
    // an even spread.
    limits.push_back({std::max(rule.constraint.max_skew, rule.skew()),
                      rule.constraint.topology_key == label::kHostname ? 0 : rule.eligible_domains});
  }
  return limits;
}

// The greedy loop behind scale_down(). Each removal is simulated on a branch of the fork, which is adopted
// only if every check passes.
class ScaleDownPlanner {
 public:
  ScaleDownPlanner(ClusterFork& fork, Outcome& outcome, const ScaleDownOptions& options)
      : options_(options),
        fork_(fork),
        scheduler_(fork.scheduler()),
        cluster_(fork.cluster()),
        catalog_(fork.catalog()),
        outcome_(outcome) {
    for (const Outcome::Starved& each : outcome.starved) starved_.insert(each.pod);
  }

  ScaleDown run() {
    // Plain removals go before replacements, as they save more. The last pass changes nothing, so the reasons
    // that it records are true of the final cluster.
    for (bool changed = true; changed;) changed = pass(false) || (options_.may_replace && pass(true));
    for (auto& [name, node] : kept_) result_.kept.push_back(std::move(node));
    return std::move(result_);
  }

 private:
  // Tries once to remove each candidate or, if `replacing`, to replace it. Returns whether any node went.
  bool pass(bool replacing) {
    bool changed = false;
    for (const NodeId node : options_.candidates ? *options_.candidates : emptiest_first()) {
      if (!cluster_.nodes().present().contains(node)) continue;
      const std::shared_ptr<const Node> candidate = cluster_.nodes().share(node);
      const std::optional<GroupId> group = catalog_.group_of(*candidate);
      std::string reason = blocker_of(node, group);
      if (replacing) {
        if (!reason.empty() || !group || !replace(node, *group)) continue;
      } else {
        if (reason.empty() && group) reason = drain(node, *group, std::nullopt);
        if (!reason.empty()) {
          kept_[candidate->name] = {candidate, std::move(reason)};
          continue;
        }
      }
      kept_.erase(candidate->name);
      if (index_of(node) < cluster_.snapshot().nodes.size())
        result_.removed.push_back({candidate, catalog_.cost_of(*candidate)});
      changed = true;
    }
    return changed;
  }

  // Orders the nodes by utilisation, then by descending cost, then by name. Node ids play no part, so that
  // planning again on the result would try the same order.
  [[nodiscard]] std::vector<NodeId> emptiest_first() const {
    const schedule::ResourceTable& table = cluster_.resources();
    std::vector<std::tuple<double, Cost, std::string, NodeId>> ranks;
    cluster_.nodes().present().for_each([&](NodeId node) {
      double used = 0;
      for (const ResourceId resource : {ResourceId::cpu, ResourceId::memory}) {
        used = std::max(
            used, static_cast<double>(table.requested(resource)[node]) /
                      static_cast<double>(std::max<std::int64_t>(table.allocatable(resource)[node], 1)));
      }
      ranks.emplace_back(used, -catalog_.cost_of(cluster_.nodes()[node]), cluster_.nodes()[node].name, node);
    });
    absl::c_sort(ranks);
    std::vector<NodeId> nodes;
    nodes.reserve(ranks.size());
    for (const auto& rank : ranks) nodes.push_back(std::get<NodeId>(rank));
    return nodes;
  }

  // Returns the node's pods that would need another node, by descending priority and then CPU request.
  [[nodiscard]] std::vector<PodId> displaced_from(NodeId node) const {
    std::vector<PodId> pods = cluster_.pods_on(node);
    std::erase_if(pods, [&](PodId pod) { return workload::goes_with_node(cluster_.pod(pod)); });
    absl::c_sort(pods, [&](PodId a, PodId b) {
      const auto rank = [&](PodId pod) {
        return std::tuple(-std::int64_t{cluster_.state(pod).priority},
                          -cluster_.shape(pod).footprint.scored_cpu, std::cref(cluster_.pod(pod).ns).get(),
                          std::cref(cluster_.pod(pod).name).get());
      };
      return rank(a) < rank(b);
    });
    return pods;
  }

  // Returns why the node may not be drained, wherever its pods would go, or "" if it may.
  [[nodiscard]] std::string blocker_of(NodeId node, std::optional<GroupId> group) const {
    if (!group) return "it is in no node group";
    if (cluster_.nodes()[node].scale_down_disabled) return "it is annotated scale-down-disabled";
    for (const PodId id : displaced_from(node)) {
      const Pod& pod = cluster_.pod(id);
      std::string blocker = describe_eviction_blocker(cluster_, id, options_.rules);
      if (starved_.contains(id)) blocker = "is waiting for an address";
      if (!blocker.empty()) return fmt::format("pod {} {}", pod.full_name(), blocker);
    }
    return "";
  }

  // Tries to replace the node with a cheaper one in a zone that already has nodes, the cheapest offering
  // first. Returns whether it did.
  bool replace(NodeId node, GroupId group) {
    std::set<std::string> zones;
    cluster_.nodes().present().for_each([&](NodeId other) { zones.insert(cluster_.nodes()[other].zone()); });
    const Node& old = cluster_.nodes()[node];
    std::vector<OfferingId> offerings = catalog_.offering_ids();
    std::erase_if(offerings, [&](OfferingId id) {
      const Offering& offering = catalog_.offerings[id];
      return offering.cost >= catalog_.cost_of(old) || !fork_.has_room_for(id) ||
             !zones.contains(offering.zone);
    });
    const auto rank = [&](OfferingId id) {
      return std::pair(catalog_.offerings[id].cost, catalog_.offerings[id].zone != old.zone());
    };
    absl::c_stable_sort(offerings, [&](OfferingId a, OfferingId b) { return rank(a) < rank(b); });
    return absl::c_any_of(offerings,
                          [&](OfferingId offering) { return drain(node, group, offering).empty(); });
  }

  // Adds the replacement if there is one, removes the node and reschedules its pods. Returns "" on success.
  // Otherwise returns why the node must stay, and changes nothing.
  std::string drain(NodeId node, GroupId group, std::optional<OfferingId> replacement) {
    const std::vector<PodId> pods = displaced_from(node);
    std::map<ShapeId, std::pair<PodId, std::vector<SkewLimit>>> before;
    for (const PodId pod : pods) {
      if (!before.contains(cluster_.state(pod).shape))
        before[cluster_.state(pod).shape] = {pod, skew_limits(scheduler_, pod)};
    }
    ClusterFork trial = fork_.branch();
    if (replacement) trial.add(*replacement);
    if (const DisruptionBudget* budget = deadlocking_budget(trial, node, pods)) {
      return fmt::format(
          "the budget {} would wait for a replacement that cannot start before the node is gone",
          budget->name);
    }
    trial.remove(node, group);
    const Group& limits = catalog_.groups[group];
    if (trial.size_of(group) < limits.min_size)
      return fmt::format("group {} is at its minSize of {}", limits.name, limits.min_size);
    Outcome moved = daemon_outcome(trial);
    if (!loss_of(trial, moved).none()) return "its replacement would not run";
    moved.pending = pods;
    schedule_pending(trial, moved, schedule::Preempt::no);
    if (!moved.pending.empty()) return no_place_for(moved.pending.front(), replacement.has_value());
    if (!moved.starved.empty())
      return fmt::format("pod {} would get no address elsewhere",
                         cluster_.pod(moved.starved.front().pod).full_name());
    for (const auto& [shape, entry] : before) {
      std::vector<schedule::DeclaredSpread> after = declared_spread_now(scheduler_, entry.first);
      for (std::size_t index = 0; index < after.size(); ++index) {
        schedule::SpreadRule& rule = after[index].rule;
        rule.eligible_domains = std::max(rule.eligible_domains, entry.second[index].domains);
        if (rule.skew() <= entry.second[index].skew) continue;
        return fmt::format("{} would lose its spread over {}", cluster_.pod(entry.first).workload_name(),
                           rule.constraint.topology_key);
      }
    }
    trial.addresses().release_node(index_of(node));
    fork_.adopt(trial);
    outcome_.placed.insert(outcome_.placed.end(), moved.placed.begin(), moved.placed.end());
    return "";
  }

  // Returns a PodDisruptionBudget that would block the drain for ever, or null if there is none. If a budget
  // does not let all its pods go at once, some replacements have to start while the cordoned node still
  // exists and still forms a spread domain.
  const DisruptionBudget* deadlocking_budget(const ClusterFork& base, NodeId node,
                                             const std::vector<PodId>& pods) {
    absl::flat_hash_map<const DisruptionBudget*, int> evicted;
    std::vector<std::pair<PodId, const DisruptionBudget*>> covered;
    for (const PodId pod : pods) {
      for (const DisruptionBudget* budget : workload::budgets_of(cluster_.pod(pod), cluster_.snapshot())) {
        covered.emplace_back(pod, budget);
        ++evicted[budget];
      }
    }
    const ClusterFork undone_at_the_end = base.branch();
    for (const auto& [pod, budget] : covered) {
      if (evicted[budget]-- <= budget->disruptions_allowed.value_or(0)) continue;
      cluster_.unbind(pod);
      schedule::NodeSet others = scheduler_.filters(pod).feasible();
      others.erase(node);
      if (others.empty()) return budget;
      scheduler_.place(pod, scheduler_.best_of(pod, others));
    }
    return nullptr;
  }

  // Says that the pod fits no other node. The diagnosis checks every node, so it is skipped if the caller
  // will not use the text.
  std::string no_place_for(PodId pod, bool reason_is_unused) {
    std::vector<std::string_view> rules;
    for (const schedule::Blocker& blocker :
         reason_is_unused ? std::vector<schedule::Blocker>{} : schedule::diagnose(scheduler_, pod).blockers)
      rules.push_back(schedule::name_of(blocker.rule));
    return fmt::format("pod {} fits no other node{}{}", cluster_.pod(pod).full_name(),
                       rules.empty() ? "" : ": ", fmt::join(rules, ", "));
  }

  const ScaleDownOptions& options_;
  ClusterFork& fork_;
  schedule::Scheduler& scheduler_;
  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  Outcome& outcome_;
  absl::flat_hash_set<PodId> starved_;
  std::map<std::string, KeptNode> kept_;
  ScaleDown result_;
};

}  // namespace

ScaleDown scale_down(ClusterFork& fork, Outcome& outcome, const ScaleDownOptions& options) {
  fork.scheduler().break_ties_by_node_name(true);
  ScaleDown result = ScaleDownPlanner(fork, outcome, options).run();
  fork.scheduler().break_ties_by_node_name(false);

  // A pod may have moved twice, so only its last placement is kept. Daemon pods of removed nodes are dropped.
  const schedule::Cluster& cluster = fork.cluster();
  absl::flat_hash_set<PodId> seen;
  absl::c_reverse(outcome.placed);
  std::erase_if(outcome.placed,
                [&](PodId pod) { return !cluster.state(pod).node || !seen.insert(pod).second; });
  absl::c_reverse(outcome.placed);
  std::erase_if(outcome.starved, [&](const Outcome::Starved& each) { return !cluster.state(each.pod).node; });
  std::erase_if(outcome.pending, [&](PodId id) {
    const Pod& pod = cluster.pod(id);
    return pod.is_daemon() && !pod.pinned_node.empty() && !cluster.nodes().find(pod.pinned_node);
  });
  return result;
}

}  // namespace kubestow::capacity
