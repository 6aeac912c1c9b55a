#include "simulate/node_supply.h"

#include "capacity/construct.h"
#include "capacity/search.h"

namespace kubestow::simulate {
namespace {

NewNodes listed(const capacity::NodeCounts& node_counts, std::int64_t planner_work) {
  constexpr std::int64_t kPlannerWorkPerStep = 4;
  NewNodes nodes{.steps = planner_work / kPlannerWorkPerStep};
  for (std::size_t index = 0; index < node_counts.size(); ++index) {
    const auto offering = static_cast<capacity::OfferingId>(index);
    nodes.offerings.insert(nodes.offerings.end(), static_cast<std::size_t>(node_counts[offering]), offering);
  }
  return nodes;
}

}  // namespace

NewNodes search_new_nodes(const capacity::ClusterFork& base, std::vector<PodId> pending,
                          capacity::Estimates* estimates) {
  constexpr int kEffortDivisor = 64;
  // Most of the search's work is the replay of a few pods, which is quicker than the trials of a greedy pass.
  constexpr int kReplaysPerTrial = 8;
  capacity::Replayer replayer(base, std::move(pending), capacity::Placer::scheduler);
  base.scheduler().break_ties_by_node_name(true);
  const capacity::NodeCounts node_counts =
      capacity::search_node_counts(replayer, {.divisor = kEffortDivisor, .estimates = estimates})
          .best.node_counts;
  base.scheduler().break_ties_by_node_name(false);
  return listed(node_counts, replayer.work() / kReplaysPerTrial);
}

NewNodes pack_onto_new_nodes(capacity::ClusterFork& fork, std::vector<PodId> pending,
                             capacity::Estimates& estimates) {
  capacity::Strategy strategy{.pools_get_fewest_nodes = true};
  strategy.allowed.assign(fork.catalog().offerings.size(), 1);
  fork.scheduler().break_ties_by_node_name(true);
  // The new nodes are sized for the pods that the others leave over.
  std::int64_t work = std::ssize(pending);
  capacity::sort_largest_first(pending, fork.cluster(), estimates);
  std::erase_if(pending, [&](PodId pod) {
    const std::optional<NodeId> node = fork.scheduler().would_try(pod) ? fork.choose(pod) : std::nullopt;
    if (node) fork.place(pod, *node);
    return node.has_value();
  });
  work += capacity::grow_for(std::move(pending), fork, estimates, strategy);
  fork.scheduler().break_ties_by_node_name(false);
  return listed(fork.node_counts(), work);
}

}  // namespace kubestow::simulate
