#include <absl/algorithm/container.h>

#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

// The update of an EKS managed node group. It launches extra nodes, at least one and up to two for each zone,
// and cordons all the old nodes. It then drains them in a random order, and the group launches another for
// each. At the end it removes as many new nodes as it added, whatever pods they hold. A surge of 0 is the
// strategy MINIMAL.
class EksUpgrade final : public Procedure {
 public:
  EksUpgrade(const Baseline& baseline, UpgradedGroup its_group, const UpgradeSettings& settings)
      : Procedure(baseline, std::move(its_group)) {
    provider = "EKS";
    timeout = "fails the update with PodEvictionFailure after 15 minutes";
    cordons_all = true;
    needs_empty_nodes = true;
    find_replacements();
    const auto zones = static_cast<int>(offerings_by_zone().size());
    set_limits(settings, 2 * zones, 1);
    if (max_unavailable == 0) throw InputError("EKS needs a --max-unavailable of at least 1");
    if (!settings.max_surge) max_surge = std::max(max_surge, max_unavailable);
    const int fewest = settings.max_surge ? max_surge : std::max(zones, max_unavailable);
    const Surge possible = try_surge(spread_over_zones(max_surge));
    if (possible.nodes < fewest) {
      for (const NodeId node : group.nodes)
        held_nodes[node] = possible.shortage + ", and fails with NodeCreationFailure";
      return;
    }
    sure_surge = spread_over_zones(fewest);
    most_extra_nodes = possible.nodes;
    most_moves = 1 + possible.nodes;
  }

  void add_steps(const State& state, std::vector<Action>& steps) const override {
    if (!nodes_in(state, {NodePhase::old}).empty()) {
      for (auto surge = static_cast<int>(sure_surge.size()); surge <= most_extra_nodes; ++surge)
        steps.push_back(launch(spread_over_zones(surge), NodePhase::upgraded));
      return;
    }
    add_awaited_launches(state, steps);
    const std::vector<NodeId> waiting = nodes_in(state, {NodePhase::cordoned});
    if (unavailable_in(state) < max_unavailable) {
      for (const NodeId node : waiting) steps.push_back(drain(node, NodePhase::draining));
    }
    if (waiting.empty() && unavailable_in(state) == 0 &&
        nodes_in(state, {NodePhase::draining_for_good}).empty())
      add_removals(state, steps);
  }

 private:
  [[nodiscard]] std::vector<capacity::OfferingId> spread_over_zones(int nodes) const {
    const std::map<std::size_t, capacity::OfferingId> by_zone = offerings_by_zone();
    std::vector<capacity::OfferingId> offerings;
    for (auto zone = by_zone.begin(); std::ssize(offerings) < nodes;) {
      offerings.push_back(zone->second);
      if (++zone == by_zone.end()) zone = by_zone.begin();
    }
    return offerings;
  }

  // The group shrinks by one node at a time, until each zone has as many as it began with.
  void add_removals(const State& state, std::vector<Action>& steps) const {
    const auto offering_of = [&](NodeId node) {
      return state.added[index_of(node) - baseline().node_count()];
    };
    const std::vector<NodeId> upgraded = nodes_in(state, {NodePhase::upgraded});
    std::map<capacity::OfferingId, int> surplus;
    for (const NodeId node : upgraded) ++surplus[offering_of(node)];
    for (const auto& [node, offering] : replacements) --surplus[offering];
    for (const NodeId node : upgraded) {
      if (surplus[offering_of(node)] > 0) steps.push_back(drain(node, NodePhase::draining_for_good));
    }
  }
};

}  // namespace

std::unique_ptr<Procedure> make_eks_upgrade(const Baseline& baseline, UpgradedGroup group,
                                            const UpgradeSettings& settings) {
  return std::make_unique<EksUpgrade>(baseline, std::move(group), settings);
}

}  // namespace kubestow::simulate
