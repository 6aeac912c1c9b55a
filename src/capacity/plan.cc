#include "capacity/plan.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "capacity/held_pods.h"
#include "capacity/lower_bound.h"
#include "capacity/pack.h"
#include "capacity/plan_caveats.h"
#include "capacity/search.h"

namespace kubestow::capacity {
namespace {

// Schedules the queue. The search for new nodes runs only if the cluster as it stands leaves some pod out.
Outcome schedule_and_grow(ClusterFork& fork, const std::vector<PodId>& queue, Warnings& warnings,
                          const PlanOptions& options = {}) {
  {
    ClusterFork unchanged = fork.branch();
    Outcome outcome;
    outcome.pending = queue;
    schedule_pending(unchanged, outcome, schedule::Preempt::yes);
    if (!options.add_nodes || fork.catalog().offerings.empty() || loss_of(unchanged, outcome).none()) {
      fork.adopt(unchanged);
      return outcome;
    }
  }
  Replayer replayer(fork, queue, Placer::scheduler);
  const SearchResult found = search_node_counts(replayer, {.minimises_cost = options.minimises_cost});
  if (found.stranded_in_input_order > 0) {
    warnings.add(
        {}, fmt::format(
                "this plan needs the largest pods to be scheduled first. In the input's order, smaller pods "
                "scatter over the nodes and leave {} more pending; create the large ones first, or give "
                "them a higher priority",
                found.stranded_in_input_order));
  }
  fork.add(found.best.node_counts);
  return replayer.run_on(fork, schedule::Preempt::yes);
}

// The scheduler's own placement is one way of packing, and now and then the cheapest that is found.
Outcome pack_unless_dearer(ClusterFork& fork, const std::vector<PodId>& queue) {
  const auto quality_of = [](const ClusterFork& branch, const Outcome& outcome) {
    return std::pair(loss_of(branch, outcome), cost_of(branch.node_counts(), branch.catalog()));
  };
  Warnings unused;
  std::optional<std::pair<Loss, Cost>> scheduled;
  {
    ClusterFork branch = fork.branch();
    const Outcome outcome = schedule_and_grow(branch, queue, unused);
    // Unlike the scheduler, packing binds no pod that would get no address.
    if (outcome.starved.empty()) scheduled = quality_of(branch, outcome);
  }
  {
    ClusterFork branch = fork.branch();
    if (Outcome outcome = pack(branch, queue); !scheduled || quality_of(branch, outcome) <= *scheduled) {
      fork.adopt(branch);
      return outcome;
    }
  }
  return schedule_and_grow(fork, queue, unused);
}

void place_pending(ClusterFork& fork, Outcome& outcome, const PlanOptions& options, Warnings& warnings) {
  ClusterFork grown = fork.branch();
  outcome.follow_with(options.pack ? pack_unless_dearer(grown, outcome.pending)
                                   : schedule_and_grow(grown, outcome.pending, warnings, options));
  fork.adopt(grown);
}

}  // namespace

void list_new_nodes(const ClusterFork& fork, Plan& plan) {
  const auto note_basis = [&](machines::PriceBasis basis) {
    plan.has_list_prices =
        plan.has_list_prices || basis == machines::PriceBasis::list || basis == machines::PriceBasis::size;
  };
  for (const ClusterFork::Added& added : fork.added()) {
    if (!fork.cluster().nodes().present().contains(added.node)) continue;
    plan.cost += plan.new_nodes.emplace_back(new_node_of(fork, added)).cost;
    note_basis(fork.catalog().offerings[added.offering].price_basis);
  }
  for (const RemovedNode& removed : plan.scale_down.removed)
    note_basis(fork.catalog().price_of(*removed.node).basis);
}

void list_pods(const schedule::Cluster& cluster, const Outcome& outcome, Plan& plan) {
  plan.placements.reserve(outcome.placed.size());
  for (const PodId pod : outcome.placed) {
    plan.placements.push_back(
        {cluster.state(pod).pod, cluster.nodes().share(cluster.state(pod).node.value())});
  }
  for (const auto& [pod, node] : outcome.evicted) {
    // A pod that only this plan had placed was never running.
    if (!cluster.pod(pod).node_name.empty())
      plan.preempted.push_back({cluster.state(pod).pod, cluster.nodes().share(node)});
  }
}

// Plans the snapshot's pending pods, and plans again for as long as a plan places a pod that must be held.
Outcome place_pending_pods(ClusterFork& fork, const PlanOptions& options, Warnings& warnings) {
  HeldPods held(fork.scheduler(), schedule::enqueue_pending_pods(fork.cluster()));
  while (true) {
    bool is_void = false;
    Outcome outcome;
    std::vector<HeldPods::Hold> faults;
    {
      ClusterFork trial = fork.branch();
      Warnings of_trial;
      outcome.pending = held.queue();
      place_pending(trial, outcome, options, of_trial);
      faults = held.faults_of(trial, outcome);
      is_void = absl::c_any_of(faults, std::mem_fn(&HeldPods::Hold::is_placed));
      if (!is_void) {
        fork.adopt(trial);
        warnings.add_all(of_trial);
      }
    }
    held.hold(faults, outcome.pending);
    if (is_void) continue;
    while (held.release(outcome)) place_pending(fork, outcome, options, warnings);
    return outcome;
  }
}

Cost Plan::saving() const {
  return absl::c_accumulate(scale_down.removed, Cost{0},
                            [](Cost sum, const RemovedNode& each) { return sum + each.cost; });
}

Departures::Departures(const Plan& plan) {
  for (const Placement& victim : plan.preempted) pods_.emplace(victim.pod->ns, victim.pod->name);
  for (const Placement& placement : plan.placements) pods_.emplace(placement.pod->ns, placement.pod->name);
  for (const StuckPod& stuck : plan.pending) pods_.emplace(stuck.pod->ns, stuck.pod->name);
  for (const RemovedNode& each : plan.scale_down.removed) nodes_.insert(each.node->name);
}

Plan make_plan(schedule::Cluster& cluster, const PlanOptions& options,
               const std::function<void()>& on_indexed) {
  Plan plan;
  const Snapshot& snapshot = cluster.snapshot();
  schedule::Scheduler scheduler(cluster, options.seed);
  // Without new nodes or removals the groups only give prices, so their faults do not matter.
  Warnings unused;
  Catalog catalog = options.add_nodes || options.scale_down
                        ? make_catalog(snapshot, plan.warnings)
                        : make_catalog(snapshot, unused, {.bad_group_fails = false});
  for (const auto& node : snapshot.nodes) plan.current_cost += catalog.cost_of(*node);
  for (const RetiredNode& retired : snapshot.retired_nodes)
    plan.current_cost +=
        plan.scale_down.removed
            .emplace_back(RemovedNode{retired.node, catalog.cost_of(*retired.node), retired.pods})
            .cost;
  if (!options.add_nodes && !options.scale_down) catalog = {};
  if (!options.add_nodes) catalog.offerings.clear();
  network::AddressLedger addresses(snapshot, plan.warnings);
  std::vector<Outcome::Starved> starved = find_starved_pods(cluster, addresses, plan.warnings);

  ClusterFork fork(scheduler, catalog, addresses);
  if (on_indexed) on_indexed();
  Outcome outcome = place_pending_pods(fork, options, plan.warnings);
  std::erase_if(starved, [&](const Outcome::Starved& each) { return !cluster.state(each.pod).node; });
  outcome.starved.insert(outcome.starved.begin(), starved.begin(), starved.end());
  while (options.scale_down) {
    const ScaleDown more = scale_down(fork, outcome, {.may_replace = options.add_nodes});
    plan.scale_down.removed.insert(plan.scale_down.removed.end(), more.removed.begin(), more.removed.end());
    plan.scale_down.steps.insert(plan.scale_down.steps.end(), more.steps.begin(), more.steps.end());
    plan.scale_down.kept = more.kept;
    // A removed node frees addresses and room in its group, and may have been the domain that kept a pod out.
    if (more.removed.empty() || outcome.pending.empty()) break;
    place_pending(fork, outcome, options, plan.warnings);
  }

  if (options.scale_down) plan.total_lower_bound = total_lower_bound(fork);
  list_pods(cluster, outcome, plan);
  list_new_nodes(fork, plan);
  if (!plan.new_nodes.empty() && options.minimises_cost) plan.lower_bound = lower_bound(fork, outcome.placed);
  plan.pending = diagnose_stuck(fork, outcome, options.add_nodes);
  absl::c_move(pods_without_volumes(cluster, plan.pending), std::back_inserter(plan.pending));
  plan.subnets = subnet_uses(addresses, fork, plan.warnings);
  add_caveats(fork, plan);
  return plan;
}

}  // namespace kubestow::capacity
