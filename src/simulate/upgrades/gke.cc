#include <absl/algorithm/container.h>

#include "machines/platforms.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

// A surge upgrade of a GKE node pool. It takes one zone at a time, and its nodes in any order. Up to maxSurge
// nodes get their replacement before they are drained, and up to maxUnavailable more get it afterwards.
class GkeUpgrade final : public Procedure {
 public:
  GkeUpgrade(const Baseline& baseline, UpgradedGroup its_group, const UpgradeSettings& settings)
      : Procedure(baseline, std::move(its_group)) {
    provider = "GKE";
    timeout = "deletes the pods by force after an hour";
    forces = true;
    find_replacements();
    set_limits(settings, 1, 0);
    // A pool of spot nodes does not wait for a new node before it drains an old one.
    if (machines::capacity_type_of(baseline.node(group.nodes.front())) == kSpot)
      max_unavailable = std::min(max_unavailable + std::exchange(max_surge, 0), size());
    for (const auto& [zone, offering] : offerings_by_zone()) {
      std::vector<NodeId> nodes;
      for (const NodeId node : group.nodes) {
        if (baseline.zone_of(node) == zone) nodes.push_back(node);
      }
      const Surge possible =
          try_surge(std::vector(std::min(static_cast<std::size_t>(max_surge), nodes.size()), offering));
      surge_by_zone_[zone] = possible.nodes;
      most_extra_nodes = std::max(most_extra_nodes, possible.nodes);
      if (possible.nodes + max_unavailable > 0) continue;
      for (const NodeId node : nodes) held_nodes[node] = possible.shortage + ", and waits for it";
    }
    most_moves = size();
  }

  void add_steps(const State& state, std::vector<Action>& steps) const override {
    add_awaited_launches(state, steps);
    const std::optional<std::size_t> current = zone_under_way(state);
    const auto surging = std::ssize(nodes_in(state, {NodePhase::draining_for_good}));
    const int unavailable = unavailable_in(state);
    for (const NodeId node : nodes_in(state, {NodePhase::old})) {
      const std::size_t zone = baseline().zone_of(node);
      if (current && zone != *current) continue;
      if (surging < surge_by_zone_.at(zone))
        steps.push_back(drain(node, NodePhase::draining_for_good, {replacements.at(node)}));
      if (unavailable < max_unavailable) steps.push_back(drain(node, NodePhase::draining));
    }
  }

 private:
  // The zone in which the upgrade has begun and not yet ended, if there is one.
  [[nodiscard]] std::optional<std::size_t> zone_under_way(const State& state) const {
    std::map<std::size_t, std::pair<bool, bool>> begun_and_unfinished;
    for (const NodeId node : group.nodes) {
      const NodePhase phase = state.node_phases[node];
      auto& [begun, unfinished] = begun_and_unfinished[baseline().zone_of(node)];
      begun |= phase > NodePhase::old;
      unfinished |= phase != NodePhase::deleted && phase != NodePhase::abandoned;
    }
    const auto found = absl::c_find_if(
        begun_and_unfinished, [](const auto& each) { return each.second.first && each.second.second; });
    return found != begun_and_unfinished.end() ? std::optional(found->first) : std::nullopt;
  }

  std::map<std::size_t, int> surge_by_zone_;  // as far as the subnets allow
};

}  // namespace

std::unique_ptr<Procedure> make_gke_upgrade(const Baseline& baseline, UpgradedGroup group,
                                            const UpgradeSettings& settings) {
  return std::make_unique<GkeUpgrade>(baseline, std::move(group), settings);
}

}  // namespace kubestow::simulate
