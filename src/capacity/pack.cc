#include "capacity/pack.h"

#include <absl/algorithm/container.h>

#include "capacity/construct.h"
#include "capacity/merit.h"
#include "capacity/packer.h"
#include "capacity/patterns.h"
#include "capacity/search.h"

namespace kubestow::capacity {
namespace {

// Between these, patterns beat the search and take seconds.
constexpr std::size_t kFewestPodsForPatterns = 100;
constexpr std::size_t kMostClassesForPatterns = 400;

// Whether the pod's fit on a new node is a matter of arithmetic alone.
bool is_self_contained(const schedule::Cluster& cluster, PodId id) {
  const PodSpec& spec = *cluster.pod(id).spec;
  return cluster.state(id).claims.empty() && !spec.has_hard_spread() &&
         absl::c_none_of(spec.affinity, [](const AffinityTerm& term) {
           return term.required() && (!term.anti || term.topology_key != label::kHostname);
         });
}

// Places the bulk of the self-contained pods, and leaves all others pending. The engine checks each pod, and
// one that it refuses stays pending too.
Outcome place_bulk(Growth& growth, const std::vector<PodId>& queue) {
  schedule::Cluster& cluster = growth.cluster();
  Estimates estimates(growth);
  Outcome outcome;
  absl::c_copy_if(queue, std::back_inserter(outcome.pending), [&](PodId pod) {
    return cluster.pod(pod).is_daemon() ||
           (could_use_new_node(growth.scheduler(), pod) && is_self_contained(cluster, pod));
  });
  if (outcome.pending.size() >= kFewestPodsForPatterns) {
    sort_largest_first(outcome.pending, cluster, estimates);
    pack_pending(growth, outcome);
    std::erase_if(outcome.pending,
                  [&](PodId pod) { return cluster.pod(pod).is_daemon() || estimates.of(pod).worth == 0; });
  }
  std::vector<PodClass> classes = classify(outcome.pending, cluster, estimates);
  if (outcome.pending.size() < kFewestPodsForPatterns || classes.size() > kMostClassesForPatterns) return {};
  for (const Pattern& pattern : cut_into_nodes(classes, growth, estimates)) {
    const NodeId node = growth.add(pattern.offer);
    const std::size_t before = outcome.placed.size();
    for (const auto& [index, count] : pattern.counts) {
      std::vector<PodId>& pods = classes[index].pods;
      for (int copy = 0; copy < count && growth.added().back().boots; ++copy) {
        if (!growth.scheduler().fits(pods.back(), node) ||
            growth.shortage(pods.back(), node) != network::Shortage::none)
          break;
        growth.place(pods.back(), node);
        outcome.placed.push_back(pods.back());
        pods.pop_back();
      }
    }
    if (outcome.placed.size() == before) growth.take_back_last();
  }
  Outcome all = daemon_outcome(growth);
  all.placed.insert(all.placed.end(), outcome.placed.begin(), outcome.placed.end());
  absl::c_copy_if(queue, std::back_inserter(all.pending),
                  [&](PodId pod) { return !cluster.state(pod).node; });
  return all;
}

// Searches for the nodes that the outcome's pending pods need, adds them, and places the pods.
void pack_rest(Growth& growth, Outcome& outcome) {
  Replayer replayer(growth, std::move(outcome.pending), Placer::packer);
  const Purchase purchase = search_purchase(replayer).best.purchase;
  const auto try_placing = [&](auto place) {
    Growth branch = growth.branch();
    branch.add(purchase);
    const std::optional<Outcome> rest = place(branch);
    if (!rest) return false;
    growth.adopt(branch);
    outcome.follow_with(*rest);
    return true;
  };
  const bool preferences_are_free = try_placing([&](Growth& branch) {
    Outcome rest = daemon_outcome(branch);
    rest.pending.insert(rest.pending.end(), replayer.queue().begin(), replayer.queue().end());
    place_pending_by_score(branch, rest);
    return rest.pending.empty() ? std::optional(rest) : std::nullopt;
  });
  if (!preferences_are_free)
    try_placing(
        [&](Growth& branch) { return std::optional(replayer.run_on(branch, schedule::Preempt::yes)); });
}

}  // namespace

Outcome pack(Growth& growth, const std::vector<PodId>& queue) {
  using Worth = std::pair<Loss, Cost>;
  // Tries one way, and keeps its plan if `accept` does. Both ways are deterministic, so a plan that was
  // set aside can be made again.
  const auto attempt = [&](bool in_bulk, auto accept) -> std::optional<Outcome> {
    Growth branch = growth.branch();
    Outcome outcome;
    outcome.pending = queue;
    if (in_bulk) outcome = place_bulk(branch, queue);
    if (in_bulk && branch.added().empty()) return std::nullopt;
    pack_rest(branch, outcome);
    if (!accept(Worth(loss_of(branch, outcome), cost_of(branch.purchase(), branch.catalog()))))
      return std::nullopt;
    growth.adopt(branch);
    return outcome;
  };
  std::optional<Worth> of_bulk;
  attempt(true, [&](const Worth& worth) {
    of_bulk = worth;
    return false;
  });
  if (auto searched = attempt(false, [&](const Worth& worth) { return !of_bulk || worth <= *of_bulk; }))
    return *searched;
  return attempt(true, [](const Worth&) { return true; }).value();
}

}  // namespace kubestow::capacity
