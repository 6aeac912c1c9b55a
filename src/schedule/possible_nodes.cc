#include "schedule/possible_nodes.h"

#include <absl/algorithm/container.h>

namespace kubestow::schedule {

NodeSet possible_nodes(Scheduler& scheduler, PodId pod) {
  if (!scheduler.would_try(pod)) return {};
  NodeSet feasible = scheduler.filters(pod).feasible();
  if (feasible.empty()) return feasible;
  Ranking& ranking = scheduler.ranking(pod);
  const int window =
      scheduler.incoming(pod).profile.nodes_to_score(scheduler.cluster().nodes().present().size());
  const int count = feasible.size();
  if (count <= window) return ranking.all_best(feasible);
  // A window leaves out `count - window` nodes. If more nodes than that beat a node, every window has one of
  // them, and the node cannot win. Scores are normalised within the window, so only rivals that are no worse
  // by any rule are counted: normalising over fewer nodes can only widen their lead. This assumes that the
  // raw scores do not depend on the window.
  const Ranking::RatedClasses& rated = ranking.by_rule_total(feasible);
  for (const auto& loser : rated) {
    std::vector<int> rivals;
    for (const auto& winner : rated) {
      if (!absl::c_equal(winner.second->scores.values, loser.second->scores.values, std::greater_equal()))
        continue;
      winner.second->nodes.for_each(
          [&](NodeId node) { rivals.push_back(winner.first + ranking.own_total(node)); });
    }
    if (std::ssize(rivals) <= count - window) continue;
    const auto weakest_needed = rivals.begin() + (count - window);
    absl::c_nth_element(rivals, weakest_needed, std::greater());
    loser.second->nodes.for_each([&](NodeId node) {
      if (loser.first + ranking.own_total(node) < *weakest_needed) feasible.erase(node);
    });
  }
  return feasible;
}

}  // namespace kubestow::schedule
