#include "capacity/plan.h"

#include <fmt/format.h>

#include "capacity/search.h"

namespace kubestow {

Plan make_plan(Cluster& cluster, const PlanOptions& options) {
  Plan plan;
  Scheduler scheduler(cluster, options.seed);
  const Catalog catalog = options.add_nodes ? make_catalog(cluster.snapshot()) : Catalog{};
  plan.has_groups = !catalog.groups.empty();
  const std::vector<PodId> queue = enqueue_pending_pods(cluster);
  const Cluster::Checkpoint start = cluster.checkpoint();
  Growth growth(scheduler, catalog);
  growth.keep();

  QueueOutcome outcome = run_queue(scheduler, queue, Preempt::yes);
  if (plan.has_groups && (!outcome.pending.empty() || outcome.lost > 0)) {
    cluster.rollback(start);
    Replayer replayer(scheduler, catalog, queue);
    const SearchResult found = search_purchase(scheduler, catalog, replayer);
    growth.add(found.purchase);
    outcome = replayer.run_on(growth, Preempt::yes);
    if (found.stranded_in_input_order > 0) {
      plan.warnings.push_back(fmt::format(
          "this plan needs the largest pods to be scheduled first. In the input's order, smaller pods "
          "scatter over "
          "the new nodes and leave {} pending; create the large ones first, or give them a higher priority",
          found.stranded_in_input_order));
    }
  }

  plan.placements.reserve(outcome.placed.size());
  for (const PodId pod : outcome.placed) {
    plan.placements.push_back(
        {cluster.state(pod).pod, cluster.nodes().share(cluster.state(pod).node.value())});
  }
  for (const PodId pod : outcome.preempted) {
    const NodeId node = cluster.nodes().find(cluster.pod(pod).node_name).value();
    plan.preempted.push_back({cluster.state(pod).pod, cluster.nodes().share(node)});
  }
  for (const Growth::Added& added : growth.added()) {
    const Offer& offer = catalog.offers[added.offer];
    plan.new_nodes.push_back(
        {cluster.nodes().share(added.node), catalog.groups[offer.group].name, offer.subnet, offer.cost});
    plan.cost += offer.cost;
  }
  plan.pending = diagnose_stuck(scheduler, outcome.pending, catalog, growth);
  return plan;
}

}  // namespace kubestow
