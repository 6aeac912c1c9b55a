#include "capacity/replay.h"

#include <absl/algorithm/container.h>

#include "capacity/packer.h"

namespace kubestow::capacity {
namespace {

// Only the pods that no node takes as it is may evict others; the rest lack only an address.
void preempt_for_leftovers(Growth& growth, Outcome& outcome) {
  schedule::Scheduler& scheduler = growth.scheduler();
  const schedule::Cluster& cluster = growth.cluster();
  const auto others = absl::c_stable_partition(outcome.pending, [&](PodId pod) {
    return scheduler.would_try(pod) && cluster.has_bound_pod_below(cluster.state(pod).priority) &&
           !scheduler.choose(pod);
  });
  const std::vector<PodId> set_aside(others, outcome.pending.end());
  outcome.pending.erase(others, outcome.pending.end());
  schedule_pending(growth, outcome, schedule::Preempt::yes);
  // The packer binds no pod that would get no address.
  std::erase_if(outcome.starved, [&](const Outcome::Starved& starved) {
    growth.cluster().unbind(starved.pod);
    outcome.pending.push_back(starved.pod);
    return true;
  });
  outcome.pending.insert(outcome.pending.end(), set_aside.begin(), set_aside.end());
}

}  // namespace

Replayer::Replayer(const Growth& base, std::vector<PodId> queue, Placer placer)
    : base_(base), queue_(std::move(queue)), placer_(placer), judge_(base.cluster(), queue_) {}

int Replayer::variants() const {
  constexpr std::size_t kPodsInAllVariants = 4000;
  constexpr std::size_t kMostVariants = 24;
  return placer_ == Placer::packer ? 1
                                   : static_cast<int>(std::clamp<std::size_t>(
                                         kPodsInAllVariants / (queue_.size() + 1), 1, kMostVariants));
}

Outcome Replayer::run_on(Growth& growth, schedule::Preempt preempt, int variant) {
  Outcome outcome = daemon_outcome(growth);
  outcome.pending.insert(outcome.pending.end(), queue_.begin(), queue_.end());
  if (placer_ == Placer::packer) {
    pack_pending(growth, outcome);
    if (preempt == schedule::Preempt::yes) preempt_for_leftovers(growth, outcome);
  } else {
    growth.scheduler().vary_ties(variant);
    schedule_pending(growth, outcome, preempt);
    growth.scheduler().vary_ties(0);
  }
  constexpr std::size_t kWorkPerNode = 4;
  work_ += static_cast<std::int64_t>(outcome.work +
                                     kWorkPerNode * (1 + growth.added().size() + growth.daemons().size()) +
                                     growth.cluster().nodes().slot_count() / 16);
  return outcome;
}

Replayed Replayer::replay(const Purchase& purchase, const Merit* rival) {
  Growth grown = base_.branch();
  grown.add(purchase);
  const schedule::Cluster& cluster = grown.cluster();
  Replayed result{purchase, {}, {}};
  result.idle.resize(purchase.size());
  for (int variant = 0; variant < variants(); ++variant) {
    const schedule::Cluster::Checkpoint before = cluster.checkpoint();
    const network::AddressLedger addresses = grown.addresses();
    const Outcome outcome = run_on(grown, schedule::Preempt::yes, variant);
    if (variant == 0) {
      result.merit = judge_.merit_of(grown, outcome);
      if (placer_ == Placer::packer) result.merit.packed_nodes = result.merit.nodes;
      for (const Growth::Added& added : grown.added()) {
        if (absl::c_all_of(cluster.pods_on(added.node),
                           [&](PodId pod) { return cluster.pod(pod).is_daemon(); }))
          ++result.idle[added.offer];
      }
    } else {
      result.merit.loss = std::max(result.merit.loss, loss_of(grown, outcome));
    }
    if (rival != nullptr && *rival < result.merit) break;
    grown.cluster().rollback(before);
    grown.addresses() = addresses;
  }
  return result;
}

}  // namespace kubestow::capacity
