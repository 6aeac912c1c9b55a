#include "capacity/scale_down.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "capacity/eviction_ledger.h"
#include "capacity/karpenter/consolidation.h"
#include "capacity/landing_proof.h"
#include "capacity/objective.h"
#include "capacity/shortlist.h"
#include "capacity/spread_guard.h"
#include "machines/platforms.h"
#include "schedule/diagnosis.h"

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
    case EvictionBlocker::do_not_disrupt:
      return "is annotated do-not-disrupt";
    case EvictionBlocker::not_ready:
      return "is not ready";
    case EvictionBlocker::two_budgets:
      return fmt::format("is under two budgets, {} and {}, so the API refuses to evict it", budget_name(0),
                         budget_name(1));
    case EvictionBlocker::budget:
      if (const auto& failure = workload::budgets_of(pod, cluster.snapshot())[0]->sync_failure)
        return fmt::format("is under the budget {}, whose controller reports: {}", budget_name(0), *failure);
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
        outcome_(outcome),
        now_(cluster_.snapshot().latest_time()) {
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
      const std::vector<PodId> pods = displaced_from(node);
      std::string reason = blocker_of(node, group);
      if (replacing) {
        if (!reason.empty() || !group || !replace(node, *group)) continue;
      } else {
        if (reason.empty() && group) reason = drain(node, *group, std::nullopt);
        if (!reason.empty()) {
          kept_[candidate->name] = {candidate, std::move(reason), absl::c_any_of(pods, [&](PodId pod) {
                                      return workload::eviction_blocker(
                                                 cluster_.pod(pod), {}, cluster_.snapshot(),
                                                 options_.rules) == workload::EvictionBlocker::budget;
                                    })};
          continue;
        }
      }
      kept_.erase(candidate->name);
      changed = true;
      if (index_of(node) >= cluster_.snapshot().nodes.size()) continue;
      RemovedNode& removed =
          result_.removed.emplace_back(RemovedNode{candidate, catalog_.cost_of(*candidate)});
      for (const PodId pod : pods) {
        if (!cluster_.pod(pod).node_name.empty()) removed.evictions.push_back(cluster_.state(pod).pod);
      }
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
    const Node& candidate = cluster_.nodes()[node];
    const bool is_karpenters = machines::is_karpenter_node(candidate);
    if (candidate.is_starting) return "it is still starting";
    if (absl::c_any_of(cluster_.snapshot().node_claims, [&](const NodeClaim& claim) {
          return claim.node_name == candidate.name && claim.is_initialized == false;
        }))
      return "its NodeClaim is not initialized";
    if (candidate.do_not_disrupt) return "it is annotated do-not-disrupt";
    if (candidate.scale_down_disabled && !is_karpenters) return "it is annotated scale-down-disabled";
    workload::EvictionPolicy policy = is_karpenters ? workload::kKarpenterPolicy : options_.rules;
    policy.now = now_;
    const std::vector<PodId> pods = displaced_from(node);
    if (const NodePool* pool = catalog_.groups[*group].pool) {
      if (std::string reason = pool_blocker(*pool, cluster_, pods, now_); !reason.empty()) return reason;
    }
    for (const PodId id : is_karpenters ? cluster_.pods_on(node) : std::vector<PodId>{}) {
      // Karpenter obeys the annotation on a daemon pod too.
      if (cluster_.pod(id).active() && workload::is_protected_from_disruption(cluster_.pod(id), now_))
        return fmt::format("pod {} is annotated do-not-disrupt", cluster_.pod(id).full_name());
    }
    for (const PodId id : pods) {
      const Pod& pod = cluster_.pod(id);
      std::string blocker = describe_eviction_blocker(cluster_, id, policy);
      if (const std::string* report = cluster_.next_pods().report_on_sibling(pod);
          report != nullptr && !pod.node_name.empty())
        blocker = "belongs to a workload that has a pod which cannot start: " + *report;
      if (starved_.contains(id)) blocker = "is waiting for an address";
      if (!options_.spared_workloads.empty() && options_.spared_workloads.contains(pod.workload_name()))
        blocker = "belongs to a workload that is left alone after a failed eviction";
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
    const bool is_karpenters = catalog_.groups[group].is_karpenters;
    // Karpenter replaces a spot node only behind a feature gate.
    if (is_karpenters && machines::capacity_type_of(old) == kSpot) return false;
    const Cost price = catalog_.cost_of(old);
    std::vector<OfferingId> offerings = shortlist(fork_, displaced_from(node));
    std::erase_if(offerings, [&](OfferingId id) {
      const Offering& offering = catalog_.offerings[id];
      return offering.cost >= price || !fork_.has_room_for(id) || !zones.contains(offering.zone) ||
             catalog_.groups[offering.group].is_karpenters != is_karpenters;
    });
    const auto rank = [&](OfferingId id) {
      const Offering& offering = catalog_.offerings[id];
      return std::tuple(is_karpenters ? -catalog_.groups[offering.group].priority : 0, offering.cost,
                        offering.zone != old.zone());
    };
    absl::c_stable_sort(offerings, [&](OfferingId a, OfferingId b) { return rank(a) < rank(b); });
    return absl::c_any_of(offerings,
                          [&](OfferingId offering) { return drain(node, group, offering).empty(); });
  }

  // Adds the cheaper node if there is one, moves the node's pods and removes the node. Returns "" on success.
  // Otherwise returns why the node must stay, and changes nothing.
  std::string drain(NodeId node, GroupId group, std::optional<OfferingId> cheaper) {
    if (const NodePool* pool = catalog_.groups[group].pool) {
      const Cost saving =
          catalog_.cost_of(cluster_.nodes()[node]) - (cheaper ? catalog_.offerings[*cheaper].cost : 0);
      if (std::string reason = balance_blocker(*pool, fork_, node, saving); !reason.empty()) return reason;
    }
    const std::vector<PodId> pods = displaced_from(node);
    const SpreadGuard spread(scheduler_, pods);
    ClusterFork trial = fork_.branch();
    if (cheaper) trial.add(*cheaper);
    const Group& limits = catalog_.groups[group];
    if (trial.size_of(group) <= limits.min_size)
      return fmt::format("group {} is at its minSize of {}", limits.name, limits.min_size);
    if (const CapacityLimit* limit = trial.limit_on_removing(node))
      return fmt::format("the cluster would fall below the minimum of {}", limit->name);
    Outcome moved = daemon_outcome(trial);
    if (!loss_of(trial, moved).none()) return "its replacement would not run";

    // The node stays in the cluster while it is drained, and so still forms a spread domain.
    if (!pods.empty()) close(node);
    std::vector<Eviction> evictions;
    evictions.reserve(pods.size());
    for (const PodId pod : pods) evictions.push_back({pod, add_replacement(pod)});
    EvictionLedger ledger = ledger_;
    {
      // One run is far cheaper than the proof, and most nodes fail in it.
      ClusterFork rehearsal = trial.branch();
      if (std::string reason = move_pods(rehearsal, node, evictions, ledger, cheaper.has_value());
          !reason.empty())
        return reason;
      rehearsal.remove(node, group);
      if (std::string reason = spread.broken_spread(); !reason.empty()) return reason;
    }
    if (const std::optional<std::size_t> unproved = find_unproved_landing(trial, evictions))
      return fmt::format("pod {} is not sure to get another node, as that depends on where the others land",
                         cluster_.pod(pods[*unproved]).full_name());
    move_pods(trial, node, evictions, ledger_, true);
    trial.remove(node, group);
    trial.addresses().release_node(index_of(node));
    fork_.adopt(trial);
    outcome_.placed.insert(outcome_.placed.end(), moved.placed.begin(), moved.placed.end());
    for (const Eviction& each : evictions) outcome_.placed.push_back(each.replacement);
    return "";
  }

  [[nodiscard]] std::vector<Taint> closing_taints() const {
    std::vector<Taint> taints;
    if (options_.cordons) taints.push_back({std::string(kCordonTaintKey)});
    if (options_.sets_deletion_taint) taints.push_back({kDeletionTaintKey});
    return taints;
  }

  void close(NodeId node) {
    auto closed = std::make_shared<Node>(cluster_.nodes()[node]);
    closed->cordoned = closed->cordoned || options_.cordons;
    for (Taint& taint : closing_taints()) {
      // `cordoned` stands for its taint, so that a diagnosis does not list a taint that only the drain adds.
      if (taint.key != kCordonTaintKey && !closed->has_taint(taint.key))
        closed->taints.push_back(std::move(taint));
    }
    cluster_.retaint(node, std::move(closed));
  }

  // Adds the pod's replacement, under the pod's own name. A pod that only the plan has placed, or that has no
  // controller and is marked as safe to evict, stands for itself.
  PodId add_replacement(PodId id) {
    const PodPtr& pod = cluster_.state(id).pod;
    if (pod->node_name.empty() || !pod->workload) return id;
    std::shared_ptr<Pod>& replacement = replacements_[pod];
    if (!replacement) {
      replacement = cluster_.next_pods().replacement_for(*pod);
      replacement->name = pod->name;
      replacement->node_name = pod->node_name;
    }
    return cluster_.add_pod(replacement);
  }

  // Evicts the pods in turn, and binds each replacement where the scheduler would. Returns why that fails, or
  // "".
  std::string move_pods(ClusterFork& fork, NodeId from, const std::vector<Eviction>& evictions,
                        EvictionLedger& ledger, bool reason_is_unused) {
    for (const auto& [pod, replacement] : evictions) {
      const auto because = [&, id = pod](const std::string& reason) {
        return fmt::format("pod {} {}", cluster_.pod(id).full_name(), reason);
      };
      const Pod& next = cluster_.pod(replacement);
      if (const std::string reason = replacement != pod ? ledger.book(cluster_, pod, next) : "";
          !reason.empty())
        return because(reason);
      if (next.pinned_node == cluster_.nodes()[from].name)
        return because("is tied to this node by its template");
      if (absl::c_none_of(closing_taints(),
                          [&](const Taint& taint) { return repels(taint, next.spec->tolerations); }))
        return because("tolerates the cordon, so its replacement could return to this node");
      cluster_.unbind(pod);
      const std::optional<NodeId> node = scheduler_.choose(replacement);
      if (!node) return no_place_for(replacement, reason_is_unused);
      if (fork.place(replacement, *node) != network::Shortage::none)
        return because("would get no address elsewhere");
    }
    return "";
  }

  // Says that the pod fits no other node. The diagnosis checks every node, so it is skipped if the caller
  // will not use the text.
  std::string no_place_for(PodId pod, bool reason_is_unused) {
    std::vector<std::string_view> rules;
    for (const schedule::Blocker& blocker :
         reason_is_unused ? std::vector<schedule::Blocker>{} : schedule::diagnose(scheduler_, pod).blockers) {
      if (blocker.rule != schedule::BlockerRule::cordoned) rules.push_back(schedule::name_of(blocker.rule));
    }
    return fmt::format("pod {} fits no other node{}{}", cluster_.pod(pod).full_name(),
                       rules.empty() ? "" : ": ", fmt::join(rules, ", "));
  }

  const ScaleDownOptions& options_;
  ClusterFork& fork_;
  schedule::Scheduler& scheduler_;
  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  Outcome& outcome_;
  std::int64_t now_;
  absl::flat_hash_set<PodId> starved_;
  EvictionLedger ledger_;
  absl::flat_hash_map<PodPtr, std::shared_ptr<Pod>> replacements_;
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
