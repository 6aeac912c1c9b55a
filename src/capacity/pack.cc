#include "capacity/pack.h"

#include <absl/algorithm/container.h>

#include "capacity/construct.h"
#include "capacity/objective.h"
#include "capacity/packer.h"
#include "capacity/patterns.h"
#include "capacity/search.h"
#include "capacity/shortlist.h"

namespace kubestow::capacity {
namespace {

// Within these limits, column generation (patterns.h) beats the local search and takes only seconds.
constexpr std::size_t kFewestPodsForPatterns = 100;
constexpr std::size_t kMostClassesForPatterns = 400;

// Places most of the pods whose fit depends only on arithmetic: first on existing nodes, then on new nodes
// chosen by column generation. All other pods stay pending. The scheduler's filters check each placement, and
// a pod that they reject stays pending too. If no node is added, the caller must discard the outcome and the
// fork.
Outcome place_bulk(ClusterFork& fork, const std::vector<PodId>& queue) {
  schedule::Cluster& cluster = fork.cluster();
  Estimates estimates(fork, shortlist(fork, queue));
  Outcome outcome;
  absl::c_copy_if(queue, std::back_inserter(outcome.pending), [&](PodId pod) {
    return cluster.pod(pod).is_daemon() ||
           (could_use_new_node(fork.scheduler(), pod) && schedule::is_decided_by_arithmetic(cluster, pod));
  });
  if (outcome.pending.size() >= kFewestPodsForPatterns) {
    sort_largest_first(outcome.pending, cluster, estimates);
    pack_pending(fork, outcome);
    std::erase_if(outcome.pending, [&](PodId pod) {
      return cluster.pod(pod).is_daemon() || estimates.of(pod).unit_cost == 0;
    });
  }
  std::vector<PodClass> classes = classify(outcome.pending, cluster, estimates);
  if (outcome.pending.size() < kFewestPodsForPatterns || classes.size() > kMostClassesForPatterns) return {};
  for (const Pattern& pattern : cut_into_nodes(classes, fork, estimates)) {
    // The patterns respect each group's maxSize, but not the limits on capacity.
    if (!fork.has_room_for(pattern.offering)) continue;
    const NodeId node = fork.add(pattern.offering);
    const std::size_t before = outcome.placed.size();
    for (const auto& [index, count] : pattern.counts) {
      std::vector<PodId>& pods = classes[index].pods;
      for (int copy = 0; copy < count && fork.added().back().boots; ++copy) {
        if (!fork.catalog().groups[fork.catalog().offerings[pattern.offering].group].launches_for(
                *cluster.pod(pods.back()).spec) ||
            !fork.scheduler().fits(pods.back(), node) ||
            fork.shortage(pods.back(), node) != network::Shortage::none)
          break;
        fork.place(pods.back(), node);
        outcome.placed.push_back(pods.back());
        pods.pop_back();
      }
    }
    if (outcome.placed.size() == before) fork.take_back_last();
  }
  Outcome all = daemon_outcome(fork);
  all.placed.insert(all.placed.end(), outcome.placed.begin(), outcome.placed.end());
  absl::c_copy_if(queue, std::back_inserter(all.pending),
                  [&](PodId pod) { return !cluster.state(pod).node; });
  return all;
}

// Searches for the nodes that the outcome's pending pods need, adds them, and places the pods.
void pack_rest(ClusterFork& fork, Outcome& outcome) {
  Replayer replayer(fork, std::move(outcome.pending), Placer::packer);
  const NodeCounts node_counts = search_node_counts(replayer).best.node_counts;
  const auto try_placing = [&](auto place) {
    ClusterFork branch = fork.branch();
    branch.add(node_counts);
    const std::optional<Outcome> rest = place(branch);
    if (!rest) return false;
    fork.adopt(branch);
    outcome.follow_with(*rest);
    return true;
  };
  const bool preferences_are_free = try_placing([&](ClusterFork& branch) {
    Outcome rest = daemon_outcome(branch);
    rest.pending.insert(rest.pending.end(), replayer.queue().begin(), replayer.queue().end());
    place_pending_by_score(branch, rest);
    return rest.pending.empty() ? std::optional(rest) : std::nullopt;
  });
  if (!preferences_are_free)
    try_placing(
        [&](ClusterFork& branch) { return std::optional(replayer.run_on(branch, schedule::Preempt::yes)); });
}

}  // namespace

Outcome pack(ClusterFork& fork, const std::vector<PodId>& queue) {
  using Quality = std::pair<Loss, Cost>;
  // Plans with or without place_bulk(), and keeps the plan if `accept` returns true. Both ways are
  // deterministic, so a plan that was rolled back can be made again.
  const auto attempt = [&](bool in_bulk, auto accept) -> std::optional<Outcome> {
    ClusterFork branch = fork.branch();
    Outcome outcome;
    outcome.pending = queue;
    if (in_bulk) outcome = place_bulk(branch, queue);
    if (in_bulk && branch.added().empty()) return std::nullopt;
    pack_rest(branch, outcome);
    if (!accept(Quality(loss_of(branch, outcome), cost_of(branch.node_counts(), branch.catalog()))))
      return std::nullopt;
    fork.adopt(branch);
    return outcome;
  };
  std::optional<Quality> of_bulk;
  attempt(true, [&](const Quality& quality) {
    of_bulk = quality;
    return false;
  });
  if (auto searched = attempt(false, [&](const Quality& quality) { return !of_bulk || quality <= *of_bulk; }))
    return *searched;
  return attempt(true, [](const Quality&) { return true; }).value();
}

}  // namespace kubestow::capacity
