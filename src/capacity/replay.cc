#include "capacity/replay.h"

#include <absl/algorithm/container.h>

namespace kubestow {

Replayer::Replayer(Scheduler& scheduler, const Catalog& catalog, std::vector<PodId> queue)
    : scheduler_(scheduler), cluster_(scheduler.cluster()), catalog_(catalog), queue_(std::move(queue)) {
  absl::flat_hash_map<std::string, int> workloads;
  for (const PodId pod : queue_) {
    const ShapeId shape = cluster_.state(pod).shape;
    if (cluster_.pod(pod).is_daemon() || workload_of_.contains(shape)) continue;
    workload_of_[shape] =
        workloads.try_emplace(cluster_.pod(pod).workload_name(), workloads.size()).first->second;
  }
  cluster_.nodes().present().for_each([&](NodeId node) {
    const int zone = zone_number(node);
    for (const PodId pod : cluster_.pods_on(node)) {
      if (!cluster_.pod(pod).workload) continue;
      const auto workload = workloads.find(cluster_.pod(pod).workload_name());
      if (workload != workloads.end()) ++running_[{workload->second, zone}];
    }
  });
}

QueueOutcome Replayer::run_on(const Growth& growth, Preempt preempt) {
  std::vector<PodId> queue;
  std::vector<PodId> daemons_placed;
  for (const PodId pod : growth.daemon_pods())
    (cluster_.state(pod).node ? daemons_placed : queue).push_back(pod);
  queue.insert(queue.end(), queue_.begin(), queue_.end());
  QueueOutcome outcome = run_queue(scheduler_, std::move(queue), preempt, std::move(daemons_placed));
  constexpr std::size_t kWorkPerNode = 4;
  work_ += static_cast<std::int64_t>(
      outcome.work + kWorkPerNode * (1 + growth.added().size() + growth.daemon_pods().size()));
  return outcome;
}

Replayed Replayer::replay(const Purchase& purchase) {
  Growth growth(scheduler_, catalog_);
  growth.add(purchase);
  const QueueOutcome outcome = run_on(growth, Preempt::yes);
  const auto is_daemon = [&](PodId pod) { return cluster_.pod(pod).is_daemon(); };
  const auto daemons = static_cast<int>(absl::c_count_if(outcome.pending, is_daemon));
  Replayed result{purchase,
                  {static_cast<int>(outcome.pending.size()) - daemons + outcome.lost, daemons,
                   cost_of(purchase, catalog_), crowding(outcome), node_count(purchase)},
                  {}};
  result.idle.resize(purchase.size());
  for (const Growth::Added& added : growth.added()) {
    if (absl::c_all_of(cluster_.pods_on(added.node), is_daemon)) ++result.idle[added.offer];
  }
  return result;
}

int Replayer::zone_number(NodeId node) {
  return zone_numbers_.try_emplace(cluster_.nodes()[node].zone(), zone_numbers_.size()).first->second;
}

std::int64_t Replayer::crowding(const QueueOutcome& outcome) {
  absl::flat_hash_map<WorkloadZone, int> counts = running_;
  std::vector<int> zones(cluster_.nodes().slot_count(), -1);
  std::int64_t sum = 0;
  for (const PodId pod : outcome.placed) {
    const PodState& state = cluster_.state(pod);
    const auto workload = workload_of_.find(state.shape);
    if (workload == workload_of_.end() || !state.node) continue;
    int& zone = zones[index_of(*state.node)];
    if (zone < 0) zone = zone_number(*state.node);
    sum += 2 * counts[{workload->second, zone}]++ + 1;  // from n squared to n + 1 squared
  }
  return sum;
}

}  // namespace kubestow
