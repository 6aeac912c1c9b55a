#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "capacity/karpenter/consolidation.h"
#include "simulate/upgrades/procedure.h"
#include "workload/eviction.h"

namespace kubestow::simulate {
namespace {

// The drift of every node of a NodePool. Karpenter takes as many nodes at a time as the pool's budgets allow.
// For each, it first launches what the node's pods need beyond the other nodes (drift_replacements.h), and
// then drains it.
class KarpenterDrift final : public Procedure {
 public:
  KarpenterDrift(const Baseline& baseline, UpgradedGroup its_group, const UpgradeSettings& settings)
      : Procedure(baseline, std::move(its_group)) {
    const Snapshot& snapshot = baseline.snapshot();
    if (!baseline.catalog().group_of(baseline.node(group.nodes.front())))
      throw InputError("the nodes are in no group, so the input does not say what Karpenter would launch");
    const NodePool* pool = snapshot.find_node_pool(group.name);
    provider = "Karpenter";
    forces = pool != nullptr && pool->has_termination_grace;
    timeout = forces ? "deletes the pods by force at the end of terminationGracePeriod"
                     : "leaves the node as it is";
    obeys_do_not_disrupt = true;
    plans_replacements = true;
    capacity::DisruptionAllowance allowance{PoolBudget().nodes.rounded_up(size())};
    if (settings.max_unavailable) {
      allowance = {settings.max_unavailable->rounded_up(size()),
                   "--max-unavailable allows no node to be disrupted"};
    } else if (pool != nullptr) {
      allowance = capacity::disruption_allowance(*pool, Baseline::ClusterLease(baseline).cluster(), "Drifted",
                                                 snapshot.latest_time());
    }
    max_unavailable = std::min(allowance.nodes, size());
    most_moves = size();
    for (const NodeId node : group.nodes) {
      if (max_unavailable == 0) held_nodes[node] = allowance.why_none;
      if (baseline.node(node).do_not_disrupt)
        held_nodes[node] = "the node has the annotation karpenter.sh/do-not-disrupt";
    }
    if (!forces) hold_nodes_of_protected_daemons();
  }

  void add_steps(const State& state, std::vector<Action>& steps) const override {
    if (std::ssize(nodes_in(state, {NodePhase::draining_for_good})) >= max_unavailable) return;
    for (const NodeId node : nodes_in(state, {NodePhase::old}))
      steps.push_back(drain(node, NodePhase::draining_for_good));
  }

 private:
  void hold_nodes_of_protected_daemons() {
    const std::int64_t time = baseline().snapshot().latest_time();
    for (const auto& pod : baseline().snapshot().pods) {
      if (!pod->is_daemon() || !workload::is_protected_from_disruption(*pod, time)) continue;
      const std::optional<NodeId> node = baseline().find_node(pod->node_name);
      if (node && absl::c_linear_search(group.nodes, *node))
        held_nodes.try_emplace(*node, fmt::format("its pod {} has the annotation karpenter.sh/do-not-disrupt",
                                                  pod->full_name()));
    }
  }
};

}  // namespace

std::unique_ptr<Procedure> make_karpenter_drift(const Baseline& baseline, UpgradedGroup group,
                                                const UpgradeSettings& settings) {
  return std::make_unique<KarpenterDrift>(baseline, std::move(group), settings);
}

}  // namespace kubestow::simulate
