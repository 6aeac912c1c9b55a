#include "capacity/packer.h"

#include <absl/algorithm/container.h>

#include <cmath>
#include <random>

#include "schedule/dependencies.h"
#include "schedule/diagnosis.h"

namespace kubestow::capacity {
namespace {

using Random = std::minstd_rand;  // gives the same numbers on every platform

// Goes through the pending pods repeatedly until a pass places none. `choose` returns a pod's node, or
// nothing. A pod is skipped right after an interchangeable one has failed, since the cluster has not changed
// in between.
template <typename Choose>
void place_in_passes(ClusterFork& fork, Outcome& outcome, Choose choose) {
  const schedule::Cluster& cluster = fork.cluster();
  for (std::size_t before = 0; !outcome.pending.empty() && outcome.pending.size() != before;) {
    before = outcome.pending.size();
    bool last_failed = false;
    for (const PodId pod : std::exchange(outcome.pending, {})) {
      const bool hopeless = !fork.scheduler().would_try(pod) ||
                            (last_failed && schedule::interchangeable(cluster, outcome.pending.back(), pod));
      const std::optional<NodeId> node = hopeless ? std::nullopt : choose(pod);
      outcome.work += hopeless ? 0 : 1;
      last_failed = !node;
      if (node) fork.place(pod, *node);
      (node ? outcome.placed : outcome.pending).push_back(pod);
    }
  }
}

std::optional<NodeId> first_fit(ClusterFork& fork, PodId pod) {
  return fork.scheduler().filters(pod).feasible().find_first(
      [&](NodeId node) { return fork.shortage(pod, node) == network::Shortage::none; });
}

// Returns the feasible node with an address that the pod would leave fullest, or nothing if there is none. A
// random amount of up to `noise` is added to each node's slack.
std::optional<NodeId> best_fit(ClusterFork& fork, PodId pod, double noise, Random& random) {
  const schedule::ResourceTable& table = fork.cluster().resources();
  std::optional<NodeId> best;
  double least_slack = 0;
  fork.scheduler().filters(pod).feasible().for_each([&](NodeId node) {
    double slack = noise * static_cast<double>(random()) / Random::max();
    for (const auto& [resource, amount] : fork.cluster().shape(pod).footprint.requests) {
      const auto allocatable = static_cast<double>(table.allocatable(resource)[node]);
      if (allocatable > 0)
        slack += 1 - static_cast<double>(table.requested(resource)[node] + amount) / allocatable;
    }
    if ((best && slack >= least_slack) || fork.shortage(pod, node) != network::Shortage::none) return;
    best = node;
    least_slack = slack;
  });
  return best;
}

// Fills all the nodes evenly in every resource, by the potential function of online load balancing. A
// resource's price on a node grows exponentially with its use there, and a pod goes where its requests are
// cheapest. So a node that is short of CPU draws the pods that need memory, and nodes of different shapes
// each get the pods that suit them.
void place_by_price(ClusterFork& fork, Outcome& outcome) {
  constexpr double kSteepness = 12;
  const schedule::Cluster& cluster = fork.cluster();
  const schedule::ResourceTable& table = cluster.resources();
  IdVector<ResourceId, double> demand;
  demand.resize(table.resource_count());
  for (const PodId pod : outcome.pending) {
    for (const auto& [resource, amount] : cluster.shape(pod).footprint.requests)
      demand[resource] += static_cast<double>(amount);
  }
  IdVector<ResourceId, IdVector<NodeId, double>> prices;
  prices.resize(table.resource_count());
  for (auto& of_resource : prices) of_resource.resize(cluster.nodes().slot_count());
  const auto reprice = [&](NodeId node) {
    for (std::size_t index = 0; index < demand.size(); ++index) {
      const auto resource = static_cast<ResourceId>(index);
      if (demand[resource] == 0) continue;
      const double used = static_cast<double>(table.requested(resource)[node]) /
                          static_cast<double>(std::max<std::int64_t>(table.allocatable(resource)[node], 1));
      prices[resource][node] = std::exp(kSteepness * std::min(used, 1.0)) / demand[resource];
    }
  };
  cluster.nodes().present().for_each(reprice);
  std::optional<NodeId> chosen;
  place_in_passes(fork, outcome, [&](PodId pod) {
    if (chosen) reprice(*std::exchange(chosen, std::nullopt));
    const auto& requests = cluster.shape(pod).footprint.requests;
    double least = 0;
    fork.scheduler().filters(pod).feasible().for_each([&](NodeId node) {
      double price = 0;
      for (const auto& [resource, amount] : requests)
        price += static_cast<double>(amount) * prices[resource][node];
      if ((chosen && price >= least) || fork.shortage(pod, node) != network::Shortage::none) return;
      chosen = node;
      least = price;
    });
    return chosen;
  });
}

// Moves each pod a random number of places. The attempt's number sets the seed and the greatest distance.
std::vector<PodId> jumbled(const std::vector<PodId>& pods, std::size_t attempt) {
  Random random(attempt);
  const std::size_t reach = 1 + pods.size() * (attempt % 4) / 2;
  std::vector<std::pair<std::size_t, PodId>> ranked;
  ranked.reserve(pods.size());
  for (const PodId pod : pods) ranked.emplace_back(ranked.size() + random() % reach, pod);
  absl::c_sort(ranked);
  std::vector<PodId> order;
  order.reserve(pods.size());
  for (const auto& [rank, pod] : ranked) order.push_back(pod);
  return order;
}

}  // namespace

void pack_pending(ClusterFork& fork, Outcome& outcome) {
  constexpr std::size_t kPodsInAllAttempts = 12'000;
  constexpr std::size_t kMostAttempts = 250;
  // First fit fills the nodes one by one, so that the last replicas find too few different nodes and zones
  // with room. Filling them evenly is better for a long queue with such rules.
  constexpr std::size_t kLongQueue = 100;
  const schedule::Cluster& cluster = fork.cluster();
  if (outcome.pending.size() >= kLongQueue && absl::c_any_of(outcome.pending, [&](PodId pod) {
        return !schedule::is_decided_by_arithmetic(cluster, pod);
      })) {
    ClusterFork trial = fork.branch();
    Outcome even = outcome;
    place_by_price(trial, even);
    outcome.work = even.work;
    if (even.pending.empty()) {
      fork.adopt(trial);
      outcome = std::move(even);
      return;
    }
  }
  const std::size_t attempts = std::clamp<std::size_t>(
      kPodsInAllAttempts / (outcome.pending.size() + cluster.nodes().slot_count() + 1), 1, kMostAttempts);
  const auto run = [](std::size_t attempt, ClusterFork& on, Outcome& into) {
    Random random(attempt);
    const double noise = static_cast<double>(attempt % 4) * 0.7;
    place_in_passes(on, into, [&](PodId pod) {
      return attempt == 0 ? first_fit(on, pod) : best_fit(on, pod, noise, random);
    });
  };
  // Attempts are compared by the priorities of the pods that they leave out, the highest first.
  const auto priority_of = [&](PodId pod) { return cluster.state(pod).priority; };
  const std::vector<PodId> largest_first = outcome.pending;
  std::vector<PodId> order = largest_first;
  std::optional<std::vector<std::int32_t>> fewest;
  std::size_t best_attempt = 0;
  for (std::size_t attempt = 0; attempt < attempts && attempts > 1; ++attempt) {
    ClusterFork trial = fork.branch();
    Outcome tried;
    tried.pending = order;
    run(attempt, trial, tried);
    outcome.work += tried.work;
    std::vector<std::int32_t> left_out;
    absl::c_transform(tried.pending, std::back_inserter(left_out), priority_of);
    if (!fewest || left_out < *fewest) {
      fewest = left_out;
      best_attempt = attempt;
      outcome.pending = order;
    }
    // As a heuristic, give up early if many pods are still left out: another order is unlikely to fit them
    // all on these nodes.
    if (fewest->empty() || (attempt >= 5 && fewest->size() > 3) || (attempt >= 15 && fewest->size() > 2) ||
        (attempt >= 50 && fewest->size() > 1))
      break;
    if (attempt % 3 == 2) order = jumbled(largest_first, attempt);
    absl::c_stable_partition(order, [&](PodId pod) { return absl::c_linear_search(tried.pending, pod); });
    absl::c_stable_sort(order, [&](PodId a, PodId b) { return priority_of(a) > priority_of(b); });
  }
  run(best_attempt, fork, outcome);
}

void place_pending_by_score(ClusterFork& fork, Outcome& outcome) {
  place_in_passes(fork, outcome, [&](PodId pod) { return fork.choose(pod); });
}

}  // namespace kubestow::capacity
