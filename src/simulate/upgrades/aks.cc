#include <absl/algorithm/container.h>

#include "machines/platforms.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

// A rolling upgrade of an AKS node pool. It adds maxSurge nodes, in zones that are not known beforehand. It
// then drains and reimages as many old nodes at a time, or maxUnavailable if there is no surge. At the end it
// drains and deletes the surge nodes.
class AksUpgrade final : public Procedure {
 public:
  AksUpgrade(const Baseline& baseline, UpgradedGroup its_group, const UpgradeSettings& settings)
      : Procedure(baseline, std::move(its_group)) {
    provider = "AKS";
    timeout = "stops the upgrade after 30 minutes";
    reimage_if_alike();
    find_replacements();
    set_limits(settings, 1, 0);
    max_surge = std::min(max_surge, size());
    if (max_surge > 0) max_unavailable = max_surge;
    // A pool of spot nodes has no surge, and its nodes are not drained.
    if (machines::capacity_type_of(baseline.node(group.nodes.front())) == kSpot) {
      max_surge = 0;
      ignores_budgets = true;
    }
    // The zones of a pool share its subnets.
    const Surge possible =
        try_surge(std::vector(static_cast<std::size_t>(max_surge), replacements.begin()->second));
    if (possible.nodes < max_surge) {
      for (const NodeId node : group.nodes) held_nodes[node] = possible.shortage + ", and fails the upgrade";
      return;
    }
    most_extra_nodes = max_surge;
    most_moves = size() + std::min(max_surge, 1);
  }

  void add_steps(const State& state, std::vector<Action>& steps) const override {
    const std::vector<NodeId> waiting = nodes_in(state, {NodePhase::old});
    const std::vector<NodeId> surge = nodes_in(state, {NodePhase::surge});
    if (!waiting.empty() && std::ssize(surge) < max_surge) {
      for (const auto& [zone, offering] : offerings_by_zone())
        steps.push_back(launch({offering}, NodePhase::surge));
      return;
    }
    add_awaited_launches(state, steps);
    if (unavailable_in(state) < max_unavailable) {
      for (const NodeId node : waiting) steps.push_back(drain(node, NodePhase::draining));
    }
    if (!waiting.empty() || unavailable_in(state) > 0) return;
    for (const NodeId node : surge) steps.push_back(drain(node, NodePhase::draining_for_good));
  }
};

}  // namespace

std::unique_ptr<Procedure> make_aks_upgrade(const Baseline& baseline, UpgradedGroup group,
                                            const UpgradeSettings& settings) {
  return std::make_unique<AksUpgrade>(baseline, std::move(group), settings);
}

}  // namespace kubestow::simulate
