#include "capacity/replay.h"

#include <absl/algorithm/container.h>

#include "capacity/packer.h"
#include "model/interruption.h"

namespace kubestow::capacity {
namespace {

// Lets the pods that the packer left pending preempt. Only a pod that fits no node may do so. A pod that fits
// some node lacks only an address, and stays pending.
void preempt_for_leftovers(ClusterFork& fork, Outcome& outcome) {
  schedule::Scheduler& scheduler = fork.scheduler();
  const schedule::Cluster& cluster = fork.cluster();
  const auto others = absl::c_stable_partition(outcome.pending, [&](PodId pod) {
    return scheduler.would_try(pod) && cluster.has_bound_pod_below(cluster.state(pod).priority) &&
           !scheduler.choose(pod);
  });
  const std::vector<PodId> set_aside(others, outcome.pending.end());
  outcome.pending.erase(others, outcome.pending.end());
  schedule_pending(fork, outcome, schedule::Preempt::yes,
                   [&](PodId pod, const auto& candidate) { return fork.has_address_after(pod, candidate); });
  // The packer binds no pod that would get no address.
  std::erase_if(outcome.starved, [&](const Outcome::Starved& starved) {
    fork.cluster().unbind(starved.pod);
    outcome.pending.push_back(starved.pod);
    return true;
  });
  outcome.pending.insert(outcome.pending.end(), set_aside.begin(), set_aside.end());
}

}  // namespace

Replayer::Replayer(const ClusterFork& base, std::vector<PodId> queue, Placer placer)
    : base_(base), queue_(std::move(queue)), placer_(placer), evaluator_(base.cluster(), queue_) {}

bool Replayer::has_reached(std::int64_t work_limit) const { return work_ >= work_limit || is_interrupted(); }

int Replayer::variants() const {
  return base_.scheduler().breaks_ties_by_node_name() ? 1 : variants_for_random_ties();
}

int Replayer::variants_for_random_ties() const {
  constexpr std::size_t kPodsInAllVariants = 4000;
  constexpr std::size_t kMostVariants = 24;
  return placer_ == Placer::packer ? 1
                                   : static_cast<int>(std::clamp<std::size_t>(
                                         kPodsInAllVariants / (queue_.size() + 1), 1, kMostVariants));
}

Outcome Replayer::run_on(ClusterFork& fork, schedule::Preempt preempt, int variant) {
  Outcome outcome = daemon_outcome(fork);
  outcome.pending.insert(outcome.pending.end(), queue_.begin(), queue_.end());
  if (placer_ == Placer::packer) {
    pack_pending(fork, outcome);
    if (preempt == schedule::Preempt::yes) preempt_for_leftovers(fork, outcome);
  } else {
    fork.scheduler().vary_ties(variant);
    schedule_pending(fork, outcome, preempt);
    fork.scheduler().vary_ties(0);
  }
  constexpr std::size_t kWorkPerNode = 4;
  // A run that stands for all the variants counts as all of them, so that a search tries as many candidates
  // however ties are broken.
  work_ += variants_for_random_ties() / variants() *
           static_cast<std::int64_t>(outcome.work +
                                     kWorkPerNode * (1 + fork.added().size() + fork.daemons().size()) +
                                     fork.cluster().nodes().slot_count() / 16);
  return outcome;
}

Replayed Replayer::replay(const NodeCounts& node_counts, const Objective* rival) {
  ClusterFork grown = base_.branch();
  grown.add(node_counts);
  const schedule::Cluster& cluster = grown.cluster();
  Replayed result{node_counts, {}, {}};
  result.idle.resize(node_counts.size());
  for (int variant = 0; variant < variants(); ++variant) {
    const schedule::Cluster::Checkpoint before = cluster.checkpoint();
    const network::AddressLedger addresses = grown.addresses();
    const Outcome outcome = run_on(grown, schedule::Preempt::yes, variant);
    if (variant == 0) {
      result.objective = evaluator_.objective_of(grown, outcome);
      if (placer_ == Placer::packer) result.objective.packed_nodes = result.objective.nodes;
      for (const ClusterFork::Added& added : grown.added()) {
        if (absl::c_all_of(cluster.pods_on(added.node),
                           [&](PodId pod) { return cluster.pod(pod).is_daemon(); }))
          ++result.idle[added.offering];
      }
    } else {
      result.objective.loss = std::max(result.objective.loss, loss_of(grown, outcome));
    }
    if (variant + 1 == variants() || (rival != nullptr && *rival < result.objective)) break;
    grown.cluster().rollback(before);
    grown.addresses() = addresses;
  }
  return result;
}

}  // namespace kubestow::capacity
