#include "capacity/outcome.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

namespace kubestow::capacity {

void Outcome::follow_with(const Outcome& later) {
  const auto append = [](auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); };
  absl::flat_hash_set<PodId> victims;
  for (const Evicted& victim : later.evicted) victims.insert(victim.pod);
  std::erase_if(placed, [&](PodId pod) { return victims.contains(pod); });
  std::erase_if(starved, [&](const Starved& each) { return victims.contains(each.pod); });
  append(placed, later.placed);
  append(starved, later.starved);
  append(evicted, later.evicted);
  append(lost, later.lost);
  pending = later.pending;
}

Outcome daemon_outcome(const ClusterFork& fork) {
  Outcome outcome;
  for (const auto& [pod, shortage] : fork.daemons()) {
    if (shortage != network::Shortage::none) {
      outcome.starved.push_back({pod, shortage});
    } else {
      (fork.cluster().state(pod).node ? outcome.placed : outcome.pending).push_back(pod);
    }
  }
  return outcome;
}

void schedule_pending(ClusterFork& fork, Outcome& outcome, schedule::Preempt preempt,
                      const schedule::PreemptionTest& is_allowed) {
  const schedule::Cluster& cluster = fork.cluster();
  const auto need = [&](PodId pod) { return network::address_need(*cluster.pod(pod).spec); };
  schedule::QueueOutcome run =
      schedule::run_queue(fork.scheduler(), std::move(outcome.pending), preempt, is_allowed);
  absl::flat_hash_set<PodId> placed_before;
  if (!run.evicted.empty()) placed_before.insert(outcome.placed.begin(), outcome.placed.end());
  for (const auto& [victim, node] : run.evicted) {
    const bool had_address =
        std::erase_if(outcome.starved, [pod = victim](const auto& each) { return each.pod == pod; }) == 0;
    // A victim that this run had placed itself has not been given an address yet.
    const bool was_placed = placed_before.erase(victim) > 0;
    const bool started = was_placed || !cluster.pod(victim).node_name.empty();
    if (was_placed) std::erase(outcome.placed, victim);
    if (had_address && started) fork.addresses().stop_pod(index_of(node), need(victim));
  }
  outcome.placed.reserve(outcome.placed.size() + run.placed.size());
  for (const PodId pod : run.placed) {
    const network::Shortage shortage =
        fork.addresses().start_pod(index_of(cluster.state(pod).node.value()), need(pod));
    if (shortage == network::Shortage::none) {
      outcome.placed.push_back(pod);
    } else {
      outcome.starved.push_back({pod, shortage});
    }
  }
  outcome.pending = std::move(run.pending);
  outcome.evicted.insert(outcome.evicted.end(), run.evicted.begin(), run.evicted.end());
  outcome.lost.insert(outcome.lost.end(), run.lost.begin(), run.lost.end());
  outcome.work += run.work;
}

}  // namespace kubestow::capacity
