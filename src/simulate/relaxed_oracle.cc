#include "simulate/relaxed_oracle.h"

#include <absl/algorithm/container.h>

#include "schedule/filters/resources.h"

namespace kubestow::simulate {
namespace {

// The participants' pods, each participant at its peak_replicas(), as load that may be anywhere.
UnplacedLoad simulated_load(StateLoader& loader, bool scored) {
  UnplacedLoad unplaced;
  for (const Participant& participant : loader.layout().participants)
    unplaced.add(loader.cluster(), loader.layout(), participant, peak_replicas(loader.layout(), participant),
                 scored);
  return unplaced;
}

}  // namespace

bool load_decides_only_scores(StateLoader& loader, const HiddenLoad& hidden) {
  const StateLayout& layout = loader.layout();
  loader.load(empty_state(layout));
  const UnplacedLoad own = simulated_load(loader, false);
  const schedule::ResourceTable& table = loader.cluster().resources();
  for (const Participant& participant : layout.participants) {
    for (const std::size_t slot_class : layout.waiting_slot_classes(participant)) {
      const PodId pod = loader.examples()[slot_class];
      if (!loader.scheduler().would_try(pod)) continue;

      const schedule::NodeSet open = loader.scheduler().filters(pod).candidate_nodes();
      if (!loader.scheduler().ranking(pod).own_total_swing(1)) return false;
      for (const schedule::ResourceAmount& need : schedule::checked_requests(loader.cluster(), pod)) {
        const std::int64_t most = own.total(need.resource) + hidden.at_peak.total(need.resource);
        const auto could_fill = [&](NodeId node) {
          return table.allocatable(need.resource)[node] - table.requested(need.resource)[node] < most;
        };
        if (open.find_first(could_fill)) return false;
      }
    }
  }
  return true;
}

RelaxedOracle::RelaxedOracle(StateLoader& loader, const Symmetry& symmetry, const HiddenLoad& hidden,
                             bool scores)
    : loader_(loader), symmetry_(symmetry), has_hidden_load_(!hidden.at_end.empty()), scores_(scores) {
  const StateLayout& layout = loader.layout();
  loader.load(empty_state(layout));
  // The weights are computed once, with no simulated pod on any node. They hold for every end state because
  // the simulated pods are counted as unplaced load too.
  UnplacedLoad everyone = simulated_load(loader, false);
  everyone.entries.insert(everyone.entries.end(), hidden.at_end.entries.begin(), hidden.at_end.entries.end());
  if (scores) measure_shares(simulated_load(loader, true), hidden.at_peak);
  for (const Participant& participant : layout.participants) {
    for (const std::size_t slot_class : layout.waiting_slot_classes(participant)) {
      const PodId pod = loader.examples()[slot_class];
      if (!loader.scheduler().would_try(pod)) continue;
      const schedule::NodeSet open = loader.scheduler().filters(pod).candidate_nodes();
      SlotClassBounds& of_slot_class = by_slot_class_[slot_class];
      of_slot_class = {std::vector<Bounds>(symmetry.class_count()),
                       everyone.weights(loader.cluster(), pod, open)};
      open.for_each([&](NodeId node) {
        Bounds& bounds = of_slot_class.by_class[symmetry.class_of(node)];
        const int score = scores ? loader.scheduler().ranking(pod).own_total(node) : 0;
        bounds = {std::min(bounds.weight, of_slot_class.weights.to_fill[node]),
                  std::min(bounds.lowest_score, score), std::max(bounds.highest_score, score)};
      });
    }
  }
}

// Fills `shares_`. Requests are divided by the smallest allocatable amount in the node class, so a share is
// an upper bound for every node of the class.
void RelaxedOracle::measure_shares(const UnplacedLoad& simulated, const UnplacedLoad& hidden) {
  const schedule::ResourceTable& table = loader_.cluster().resources();
  std::vector<std::vector<double>> smallest(
      symmetry_.class_count(), std::vector(table.resource_count(), std::numeric_limits<double>::max()));
  loader_.cluster().nodes().present().for_each([&](NodeId node) {
    std::vector<double>& of_class = smallest[symmetry_.class_of(node)];
    // Pod slots are not scored, and neither is a resource that the node lacks.
    for (std::size_t resource = 1; resource < of_class.size(); ++resource) {
      const std::int64_t amount = table.allocatable(static_cast<ResourceId>(resource))[node];
      if (amount > 0) of_class[resource] = std::min(of_class[resource], static_cast<double>(amount));
    }
  });
  for (const std::vector<double>& allocatable : smallest) {
    const auto share_of = [&](const UnplacedLoad::Entry& entry) {
      double share = 0;
      for (std::size_t resource = 1; resource < entry.requests.size(); ++resource)
        share = std::max(share, static_cast<double>(entry.requests[resource]) / allocatable[resource]);
      return share;
    };
    Shares& shares = shares_.emplace_back();
    for (const UnplacedLoad::Entry& entry : simulated.entries)
      shares.one_pod = std::max(shares.one_pod, share_of(entry));
    for (const UnplacedLoad::Entry& entry : hidden.entries) shares.hidden += entry.count * share_of(entry);
  }
}

// The feasible nodes that could have the highest total under some placement of the hidden load. A node's
// total is its exact score from the rules, plus its own score when it has no simulated pods, give or take the
// swing that its simulated and hidden pods could cause. The real winner scores at least `to_beat`, so a node
// whose highest possible total is lower cannot win.
schedule::NodeSet RelaxedOracle::possible_winners(const State& state, std::uint32_t slot,
                                                  const schedule::NodeSet& feasible) {
  const PodId pod = loader_.pod(slot);
  schedule::Ranking& ranking = loader_.scheduler().ranking(pod);
  const auto swing = [&](double share) { return ranking.own_total_swing(share).value(); };
  const std::vector<Bounds>& bounds = by_slot_class_.at(loader_.layout().class_of_slot[slot]).by_class;
  IdVector<NodeId, int> pods_on;
  pods_on.resize(loader_.layout().baseline.node_count());
  for (const Slot& each : state.slots) {
    if (each.node != kNoNode) ++pods_on[each.node];
  }
  const schedule::Ranking::RatedClasses& rated = ranking.by_rule_total(feasible);
  // Some node is sure to score this much. Of `count` nodes with the same rule score, class and number of
  // simulated pods, one has no more than 1/count of the hidden load.
  int to_beat = std::numeric_limits<int>::min();
  for (const auto& each : rated) {
    absl::flat_hash_map<std::pair<std::size_t, int>, int> alike;
    each.second->nodes.for_each([&](NodeId node) { ++alike[{symmetry_.class_of(node), pods_on[node]}]; });
    for (const auto& [kind, count] : alike) {
      const Shares& shares = shares_[kind.first];
      to_beat = std::max(to_beat, each.first + bounds[kind.first].lowest_score -
                                      swing(kind.second * shares.one_pod + shares.hidden / count).fall);
    }
  }
  const auto highest_own_total = [&](std::size_t kind, int pods) {
    return bounds[kind].highest_score + swing(pods * shares_[kind].one_pod + shares_[kind].hidden).rise;
  };
  // Most nodes hold no simulated pod, so their bound is worked out once for each class.
  std::vector<std::optional<int>> without_pods(bounds.size());
  schedule::NodeSet nodes;
  for (const auto& each : rated) {
    each.second->nodes.for_each([&](NodeId node) {
      const std::size_t kind = symmetry_.class_of(node);
      if (!without_pods[kind]) without_pods[kind] = highest_own_total(kind, 0);
      const int own_total =
          pods_on[node] == 0 ? without_pods[kind].value() : highest_own_total(kind, pods_on[node]);
      if (each.first + own_total >= to_beat) nodes.insert(node);
    });
  }
  return nodes;
}

PossiblePlacements RelaxedOracle::placements(const State& state, std::uint32_t slot,
                                             const schedule::NodeSet& feasible) {
  if (scores_)
    return {exceeds_window(loader_, loader_.pod(slot), feasible) ? feasible
                                                                 : possible_winners(state, slot, feasible)};
  if (!has_hidden_load_) return {feasible};
  const SlotClassBounds& of_slot_class = by_slot_class_.at(loader_.layout().class_of_slot[slot]);
  // The pod can stay pending only if the load could fill every node that is feasible in this state.
  double weight = 0;
  feasible.for_each([&](NodeId node) { weight += of_slot_class.by_class[symmetry_.class_of(node)].weight; });
  return {feasible, of_slot_class.weights.can_fill(weight)};
}

}  // namespace kubestow::simulate
