#include "capacity/scale_down.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include <map>
#include <set>

#include "capacity/exchanges.h"
#include "capacity/karpenter/consolidation.h"
#include "capacity/node_removal.h"
#include "capacity/objective.h"
#include "capacity/shortlist.h"
#include "machines/platforms.h"
#include "model/interruption.h"

namespace kubestow::capacity {
namespace {

// The greedy loop behind scale_down(). Each step is simulated on a branch of the fork, which is adopted only
// if every check passes and money is saved.
class ScaleDownPlanner {
 public:
  ScaleDownPlanner(ClusterFork& fork, Outcome& outcome, const ScaleDownOptions& options)
      : options_(options),
        fork_(fork),
        cluster_(fork.cluster()),
        catalog_(fork.catalog()),
        outcome_(outcome),
        now_(cluster_.snapshot().latest_time()),
        remover_(fork.scheduler(), options) {}

  ScaleDown run() {
    // Plain removals go first, as they save most for each eviction. The last pass changes nothing, so the
    // reasons that it records are true of the final cluster.
    while (!is_done() && ((!options_.must_replace && remove_nodes()) ||
                          (options_.may_replace && (exchange_nodes() || replace_nodes())))) {
    }
    for (auto& [name, node] : kept_) result_.kept.push_back(std::move(node));
    std::erase_if(result_.steps, [](const ScaleDownStep& step) { return step.removed == 0; });
    return std::move(result_);
  }

 private:
  // A node that a step removes, with the pods that it had.
  struct Drained {
    NodeId id;
    std::shared_ptr<const Node> node;
    std::vector<PodId> pods;
  };

  [[nodiscard]] bool is_done() const {
    return is_interrupted() || (options_.stops_after_one_step && !result_.steps.empty());
  }
  [[nodiscard]] RemovalBlocker blocker_of(const ClusterFork& fork, NodeId node) const {
    return removal_blocker(fork, node, outcome_, options_, now_);
  }
  [[nodiscard]] const Group& group_of(NodeId node) const {
    return catalog_.groups[catalog_.group_of(cluster_.nodes()[node]).value()];
  }
  [[nodiscard]] Cost cost_of(NodeId node) const { return catalog_.cost_of(cluster_.nodes()[node]); }

  // Returns the candidates that are left. By default they are ordered by what each eviction saves, then by
  // utilisation, then by name. Node ids play no part, so that planning again on the result would try the same
  // order.
  [[nodiscard]] std::vector<NodeId> candidates() const {
    std::vector<NodeId> nodes =
        options_.candidates ? *options_.candidates : cluster_.nodes().present().to_vector();
    std::erase_if(nodes, [&](NodeId node) { return !cluster_.nodes().present().contains(node); });
    if (options_.candidates) return nodes;
    const schedule::ResourceTable& table = cluster_.resources();
    std::vector<std::tuple<double, double, Cost, std::string, NodeId>> ranks;
    for (const NodeId node : nodes) {
      double used = 0;
      for (const ResourceId resource : {ResourceId::cpu, ResourceId::memory}) {
        used = std::max(
            used, static_cast<double>(table.requested(resource)[node]) /
                      static_cast<double>(std::max<std::int64_t>(table.allocatable(resource)[node], 1)));
      }
      const auto evictions = absl::c_count_if(
          cluster_.pods_on(node), [&](PodId pod) { return !workload::goes_with_node(cluster_.pod(pod)); });
      const Cost cost = cost_of(node);
      ranks.emplace_back(static_cast<double>(evictions) / static_cast<double>(std::max<Cost>(cost, 1)), used,
                         -cost, cluster_.nodes()[node].name, node);
    }
    absl::c_sort(ranks);
    absl::c_transform(ranks, nodes.begin(), [](const auto& rank) { return std::get<NodeId>(rank); });
    return nodes;
  }

  // Tries once to remove each candidate. Returns whether any node went.
  bool remove_nodes() {
    bool changed = false;
    for (const NodeId node : candidates()) {
      if (is_done()) break;
      RemovalBlocker blocker = blocker_of(fork_, node);
      if (!blocker) blocker = take_step({}, node);
      changed |= !blocker;
      if (!blocker) continue;
      const bool waits_for_budget = absl::c_any_of(displaced_from(cluster_, node), [&](PodId pod) {
        return workload::eviction_blocker(cluster_.pod(pod), {}, cluster_.budgets_of(pod), options_.rules) ==
               workload::EvictionBlocker::budget;
      });
      kept_[cluster_.nodes()[node].name] = {cluster_.nodes().share(node), std::move(blocker.reason),
                                            blocker.kind, cost_of(node), waits_for_budget};
    }
    return changed;
  }

  // Karpenter replaces a spot node only behind a feature gate.
  [[nodiscard]] bool may_be_replaced(NodeId node) const {
    return !blocker_of(fork_, node) &&
           !(group_of(node).is_karpenters && machines::capacity_type_of(cluster_.nodes()[node]) == kSpot);
  }

  // Tries once to replace each candidate with one cheaper node in a zone that already has nodes, the cheapest
  // offering first. Returns whether any node went.
  bool replace_nodes() {
    std::set<std::string> zones;
    cluster_.nodes().present().for_each([&](NodeId other) { zones.insert(cluster_.nodes()[other].zone()); });
    bool changed = false;
    for (const NodeId node : candidates()) {
      if (is_done() || !may_be_replaced(node)) continue;
      const std::string zone = cluster_.nodes()[node].zone();
      const bool is_karpenters = group_of(node).is_karpenters;
      const Cost price = cost_of(node);
      std::vector<OfferingId> offerings = shortlist(fork_, displaced_from(cluster_, node));
      std::erase_if(offerings, [&](OfferingId id) {
        const Offering& offering = catalog_.offerings[id];
        return offering.cost >= price || !fork_.has_room_for(id) || !zones.contains(offering.zone) ||
               catalog_.groups[offering.group].is_karpenters != is_karpenters;
      });
      const auto rank = [&](OfferingId id) {
        const Offering& offering = catalog_.offerings[id];
        return std::tuple(is_karpenters ? -catalog_.groups[offering.group].priority : 0, offering.cost,
                          offering.zone != zone);
      };
      absl::c_stable_sort(offerings, [&](OfferingId a, OfferingId b) { return rank(a) < rank(b); });
      changed |= absl::c_any_of(offerings, [&](OfferingId offering) { return !take_step(offering, node); });
    }
    return changed;
  }

  // Adds the cheaper node if there is one, and removes the other. If that fails, returns why, and changes
  // nothing.
  RemovalBlocker take_step(std::optional<OfferingId> cheaper, NodeId node) {
    if (const NodePool* pool = group_of(node).pool) {
      const Cost saving = cost_of(node) - (cheaper ? catalog_.offerings[*cheaper].cost : 0);
      if (std::string reason = balance_blocker(*pool, fork_, node, saving); !reason.empty())
        return {KeptFor::group_setting, std::move(reason)};
    }
    const std::vector<Drained> drained = {
        {node, cluster_.nodes().share(node), displaced_from(cluster_, node)}};
    ClusterFork trial = fork_.branch();
    if (cheaper) trial.add(*cheaper);
    if (!loss_of(trial, daemon_outcome(trial)).none())
      return {KeptFor::its_pods, "its replacement would not run"};
    NodeRemover::Record record{ledger_};
    RemovalBlocker blocker = remover_.remove(trial, node, record, cheaper.has_value());
    if (!blocker) adopt(trial, drained, record);
    return blocker;
  }

  // Lets several nodes at a time give way to cheaper ones, until nothing more is proposed. Returns whether
  // any did.
  bool exchange_nodes() {
    std::vector<NodeId> left = candidates();
    // A Balanced pool weighs each node's saving on its own.
    std::erase_if(left, [&](NodeId node) {
      return !may_be_replaced(node) || (group_of(node).pool != nullptr &&
                                        group_of(node).pool->consolidation == ConsolidationPolicy::balanced);
    });
    std::vector<PodId> pods;
    for (const NodeId node : left) absl::c_copy(displaced_from(cluster_, node), std::back_inserter(pods));
    if (pods.empty()) return false;
    Estimates estimates(fork_, shortlist(fork_, pods));
    bool changed = false;
    while (const std::optional<ProposedExchange> exchange =
               is_done() ? std::nullopt : propose_exchange(fork_, estimates, left)) {
      const std::optional<NodeId> obstacle = try_exchange(*exchange);
      changed |= !obstacle;
      std::erase_if(
          left, [&](NodeId node) { return node == obstacle || !cluster_.nodes().present().contains(node); });
    }
    return changed;
  }

  // Adds the new nodes, and drains as many old ones as it can. If that saves nothing, it changes nothing, and
  // returns the old node to leave out of the next proposals.
  std::optional<NodeId> try_exchange(const ProposedExchange& exchange) {
    constexpr int kMostFailures = 3;
    ClusterFork trial = fork_.branch();
    for (int count = 0; count < exchange.new_nodes; ++count) trial.add(exchange.offering);
    if (!loss_of(trial, daemon_outcome(trial)).none()) return exchange.old_nodes.front();
    NodeRemover::Record record{ledger_};
    std::vector<Drained> drained;
    std::optional<NodeId> first_failure;
    Cost saving = -exchange.new_nodes * catalog_.offerings[exchange.offering].cost;
    int failures = 0;
    for (auto node = exchange.old_nodes.begin(); node != exchange.old_nodes.end() && failures < kMostFailures;
         ++node) {
      Drained next{*node, cluster_.nodes().share(*node), displaced_from(cluster_, *node)};
      if (blocker_of(trial, *node) || remover_.remove(trial, *node, record, true)) {
        first_failure = first_failure.value_or(*node);
        ++failures;
        continue;
      }
      saving += catalog_.cost_of(*next.node);
      drained.push_back(std::move(next));
    }
    if (saving <= 0) return first_failure.value_or(exchange.old_nodes.front());
    adopt(trial, drained, record);
    return std::nullopt;
  }

  // Makes the trial part of the plan. A node that an earlier step added and this one removes is never added,
  // so its successors join that step.
  void adopt(ClusterFork& trial, const std::vector<Drained>& drained, NodeRemover::Record& record) {
    std::size_t first_use = result_.steps.size();
    result_.steps.emplace_back();
    for (const Drained& each : drained) {
      kept_.erase(each.node->name);
      const Cost cost = catalog_.cost_of(*each.node);
      if (index_of(each.id) >= cluster_.snapshot().nodes.size()) {
        first_use = std::min(first_use, withdraw(*each.node));
        continue;
      }
      RemovedNode& removed = result_.removed.emplace_back(RemovedNode{each.node, cost});
      for (const PodId pod : each.pods) {
        if (!cluster_.pod(pod).node_name.empty()) removed.evictions.push_back(cluster_.state(pod).pod);
      }
      ScaleDownStep& step = result_.steps.back();
      ++step.removed;
      step.evictions += removed.evictions.size();
      step.saving += cost;
    }
    for (const ClusterFork::Added& added : trial.added()) {
      ScaleDownStep& step = result_.steps[first_use];
      step.saving -= step.added.emplace_back(new_node_of(trial, added)).cost;
    }
    for (const std::vector<PodId>& pods : {daemon_outcome(trial).placed, record.placed})
      outcome_.placed.insert(outcome_.placed.end(), pods.begin(), pods.end());
    ledger_ = std::move(record.ledger);
    fork_.adopt(trial);
  }

  // Takes the new node out of its step, and returns that step's index. A node that was added for pending pods
  // has none.
  std::size_t withdraw(const Node& node) {
    for (std::size_t index = 0; index < result_.steps.size(); ++index) {
      ScaleDownStep& step = result_.steps[index];
      const auto found =
          absl::c_find_if(step.added, [&](const NewNode& each) { return each.node->name == node.name; });
      if (found == step.added.end()) continue;
      step.saving += found->cost;
      step.added.erase(found);
      return index;
    }
    return result_.steps.size() - 1;
  }

  const ScaleDownOptions& options_;
  ClusterFork& fork_;
  schedule::Cluster& cluster_;
  const Catalog& catalog_;
  Outcome& outcome_;
  std::int64_t now_;
  NodeRemover remover_;
  EvictionLedger ledger_;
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
