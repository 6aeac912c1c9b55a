#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

// An upgrade without further nodes, as with kubeadm. Up to maxUnavailable nodes at a time, in any order, are
// drained, upgraded and uncordoned.
class InPlaceUpgrade final : public Procedure {
 public:
  InPlaceUpgrade(const Baseline& baseline, UpgradedGroup its_group, const UpgradeSettings& settings)
      : Procedure(baseline, std::move(its_group)) {
    provider = "kubectl drain";
    timeout = "waits for ever";
    reimage_if_alike();
    if (!reimages) find_replacements();
    set_limits(settings, 0, 1);
    if (max_surge > 0) throw InputError("an upgrade in place adds no node, so it takes no --max-surge");
    most_moves = size();
  }

  void add_steps(const State& state, std::vector<Action>& steps) const override {
    add_awaited_launches(state, steps);
    if (unavailable_in(state) >= max_unavailable) return;
    for (const NodeId node : nodes_in(state, {NodePhase::old}))
      steps.push_back(drain(node, NodePhase::draining));
  }
};

}  // namespace

std::unique_ptr<Procedure> make_in_place_upgrade(const Baseline& baseline, UpgradedGroup group,
                                                 const UpgradeSettings& settings) {
  return std::make_unique<InPlaceUpgrade>(baseline, std::move(group), settings);
}

}  // namespace kubestow::simulate
