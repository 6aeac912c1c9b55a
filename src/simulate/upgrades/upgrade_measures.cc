#include "simulate/upgrades/upgrade_measures.h"

#include <absl/algorithm/container.h>

#include <deque>

#include "simulate/sampler.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

// Returns the most times that one replica moves in the run. A new pod succeeds the one of its workload that
// has waited longest for a successor.
int most_moves_in(const StateLayout& layout, const Run& run) {
  std::vector<int> moves(layout.pods.size());
  std::vector<std::deque<int>> waiting(layout.participants.size());
  int most = 0;
  const auto leave = [&](std::uint32_t slot) {
    most = std::max(most, waiting[layout.slot_class(slot).participant].emplace_back(moves[slot] + 1));
  };
  for (const Action& action : run) {
    if (action.kind == ActionKind::evict || action.kind == ActionKind::stop) leave(action.slot);
    if (action.kind == ActionKind::preempt) absl::c_for_each(action.victims, leave);
    if (action.kind != ActionKind::bind && action.kind != ActionKind::preempt) continue;
    std::deque<int>& before = waiting[layout.slot_class(action.slot).participant];
    moves[action.slot] = before.empty() ? 0 : before.front();
    if (!before.empty()) before.pop_front();
  }
  return most;
}

// Follows the nodes and the addresses through the run.
void measure_peaks(const StateLoader& loader, const Run& run, UpgradeMeasures& measures) {
  const StateLayout& layout = loader.layout();
  network::AddressLedger ledger = layout.baseline.addresses();
  State state = loader.transitions().initial_state();
  const auto need_of = [&](std::uint32_t slot) { return network::address_need(*layout.pods[slot]->spec); };
  auto nodes = static_cast<int>(layout.baseline.node_count());
  for (const Action& action : run) {
    if (action.kind == ActionKind::finish_termination)
      ledger.stop_pod(index_of(state.slots[action.slot].node), need_of(action.slot));
    loader.transitions().apply(state, action);
    if (action.kind == ActionKind::retire_node && state.node_phases[action.node] != NodePhase::upgraded) {
      ledger.release_node(index_of(action.node));
      --nodes;
    }
    for (; ledger.node_count() < state.node_phases.size(); ++nodes)
      ledger.add_node(layout.baseline.catalog()
                          .offerings[state.added[ledger.node_count() - layout.baseline.node_count()]]
                          .network);
    if (action.kind == ActionKind::bind) ledger.start_pod(index_of(action.node), need_of(action.slot));
    measures.peak_nodes = std::max(measures.peak_nodes, nodes);
    for (std::size_t subnet = 0; subnet < measures.subnets.size(); ++subnet)
      measures.subnets[subnet].fewest_available =
          std::min(measures.subnets[subnet].fewest_available, ledger.available(subnet));
  }
}

}  // namespace

UpgradeMeasures measure_upgrade(StateLoader& loader, std::uint64_t seed) {
  const Baseline& baseline = loader.layout().baseline;
  UpgradeMeasures measures{.peak_nodes = static_cast<int>(baseline.node_count()) +
                                         loader.layout().scenario.procedure->most_extra_nodes};
  for (const Subnet& subnet : baseline.snapshot().subnets) {
    const int available = baseline.addresses().available(measures.subnets.size());
    measures.subnets.push_back({subnet.name, available, available});
  }
  constexpr int kMostRuns = 20;
  constexpr std::int64_t kSteps = 30'000;
  StepLimit step_limit{kSteps};
  for (std::uint64_t run = 0; run < kMostRuns && !step_limit.is_spent(); ++run) {
    try {
      const Sample taken = sample(loader, {RunStyle::typical, stable_mix(seed, run)}, step_limit);
      measures.most_moves = std::max(measures.most_moves, most_moves_in(loader.layout(), taken.run));
      measure_peaks(loader, taken.run, measures);
      ++measures.runs;
    } catch (const UnsimulatedVictims&) {
      continue;
    }
  }
  std::erase_if(measures.subnets, [](const UpgradeMeasures::SubnetLow& each) {
    return each.fewest_available == each.available;
  });
  return measures;
}

}  // namespace kubestow::simulate
